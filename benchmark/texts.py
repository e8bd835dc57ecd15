"""Text files to import, written without the product's own code."""

from itertools import repeat

import numpy as np

VERTICES_IN_LINE = 200
ZMAP_FIELDS = [("X", 1), ("Y", 2), ("Z", 3), ("SEG I.D.", 35)]


def write_drawing(path, lines, *, as_r12=False, layers=None):
    """A DXF file with each line on its own of some layers, or all on one."""
    with path.open("w") as file:
        file.write(f"0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC10{'09' if as_r12 else '15'}\n0\nENDSEC\n")
        file.write("0\nSECTION\n2\nENTITIES\n")
        for xy, height, layer in zip(lines, np.nan_to_num(lines.heights), layers or repeat("C")):
            if as_r12:
                file.write(f"0\nPOLYLINE\n8\n{layer}\n66\n1\n10\n0\n20\n0\n30\n{height}\n")
            else:
                file.write(f"0\nLWPOLYLINE\n8\n{layer}\n90\n{len(xy)}\n38\n{height}\n")
            vertex = f"0\nVERTEX\n8\n{layer}\n" * as_r12 + "10\n%.3f\n20\n%.3f\n"
            file.write(vertex * len(xy) % tuple(xy.ravel()) + "0\nSEQEND\n" * as_r12)
        file.write("0\nENDSEC\n0\nEOF\n")


def write_lines(path, count):
    """Random walks of this many vertices in all, in the format that the extension names."""
    random = np.random.default_rng(1)
    with path.open("w") as file:
        if path.suffix == ".zmap":
            file.write("!\n" * 10 + "@LINES, DATA, 80, 1\n")
            for at, (title, code) in enumerate(ZMAP_FIELDS):
                file.write(f"{title}, {at + 1}, {code}, 1, {20 * at + 1}, {20 * at + 20},, 1.0E+30,,, 4, 0\n")
            file.write("@\n")
        for line in range(count // VERTICES_IN_LINE):
            xy = np.array([460_000, 5_930_000]) + np.cumsum(random.normal(0, 30, (VERTICES_IN_LINE, 2)), axis=0)
            z = 1500 + 10 * (line % 40)
            head, row, tail = {
                ".pol": ("", f"%.6f %.6f {z:.6f}\n", "999.000000 999.000000 999.000000\n"),
                ".zmap": ("", f"%20.6f%20.6f{z:20.6f}{line:10}\n", ""),
                ".bln": (f'{VERTICES_IN_LINE},0,"iso {line}"\n', f"%.3f,%.3f,{z}\n", ""),
            }[path.suffix]
            file.write(head + row * VERTICES_IN_LINE % tuple(xy.ravel().tolist()) + tail)
