"""Worn maps.

The terrains at their usual intervals and the generated fields, as a person might have drawn them. Each has a sheet
turned by 3° or a lobed outline; a gap of 12 pixels in every 120 of each fifth contour; no other contours on the
steepest 2 %; and a shake, of 0.056 pixels RMS on terrain and 0.5 on the fields. Contours stop up to five pixels short
of faults, and faults stop at the outline. All the ground inside the outline is scored. Peers get the same lines.
"""

from ..comparison import compare


def run(bench):
    groups = {"Terrain": bench.cases.worn_terrain, "Faulted fields": bench.cases.worn_faulted}
    return {f"{title}: RMSE, m": compare(bench, names)["RMSE, m"] for title, names in groups.items()}
