"""A cut bed as the rasters and layers that the tools read."""

import numpy as np

from .layers import METRIC_CRS, line_layer, save_raster


def bed_files(bed, folder, scale=1):
    """Return TOP, BASE, FAULTS and LOWER_SHEETS, with the heights multiplied by a scale."""
    files = {"FAULTS": [], "LOWER_SHEETS": []}

    def saved(name, heights, grid):
        values = np.nan_to_num(heights * scale, nan=-9999).astype(np.float32)
        return str(save_raster(folder / f"{name}.tif", values, grid.geotransform, METRIC_CRS, NoDataValue=-9999))

    for name, below in (("top", 0), ("base", bed.thickness)):
        horizon, faults = bed.horizon(below), bed.faults(below)
        files[name.upper()] = saved(name, horizon.heights, horizon.grid)
        kinds = np.where(faults.is_reverse, "reverse", "normal").tolist()
        files["FAULTS"].append(line_layer(list(faults.lines), name=faults.names, type=kinds))
        if horizon.lower_sheet is not None:
            files["LOWER_SHEETS"].append(saved(f"lower_{name}", horizon.lower_sheet, horizon.grid))
    return files
