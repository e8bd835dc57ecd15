"""One small map in each line format, and rasters of distinct values."""

import numpy as np
from qgis.core import QgsVariantUtils

from ...support.layers import features_of, save_raster

EAST, NORTH = 39_512_345.625, 4_321_098.375
LINES = [
    [(EAST, NORTH, -1500.5), (EAST + 100.25, NORTH + 10, -1500.5), (EAST + 200, NORTH + 90.5, -1500.5)],
    [(EAST, NORTH + 200, -1520), (EAST + 90, NORTH + 260.75, -1520), (EAST + 5, NORTH + 300, -1520)],
]
NAMES = ["Main fault", "F2"]
ZMAP_HEADER = """! Two lines
@FREE POINT, DATA, 80, 1
X (EASTING), 1, 1, 1, 1, 20,, 1.0E+30,,, 4, 0
Y (NORTHING), 2, 2, 1, 21, 40,, 1.0E+30,,, 4, 0
Z VALUE, 3, 3, 1, 41, 60,, 1.0E+30,,, 4, 0
SEG I.D., 4, 35, 1, 61, 70,, 1.0E+30,,, 0, 0
@
"""


def bln(lines=LINES, names=NAMES):
    return "".join(f'{len(line)},1,"{name}"\n' + _rows(line, ",") for line, name in zip(lines, names))


def irap(lines=LINES):
    return "".join(_rows(line, " ") + "999.0 999.0 999.0\n" for line in lines)


def zmap(lines=LINES):
    return ZMAP_HEADER + "".join(_rows(line, " ", f" {number}") for number, line in enumerate(lines))


def openworks_polygons(lines=LINES, names=NAMES, domain="DEPTH", kinds=("EXCLUSIVE", "EXCLUSIVE")):
    text = "! Export cartographic reference system:\n!\n!  name : local\n!  epsg code : 4527\n!    epsg code: 1043\n"
    for line, name, kind in zip(lines, names, kinds):  # each in a set of its own
        text += f"New Mapping Polygon Set, version 1.1\n{'Top':42}{'Set 1':43}GEO     0           {domain}\n"
        text += f"0.0 1.0 0.0 1.0\nA remark\nMapping Polygon    {name:53}7\n"
        text += f"{'0':10}{domain:15}{len(line):<12}{'-1.0':12}{kind:12}FAULT\n{_rows(line, ' ')}"
    return text


def openworks_sticks(lines=LINES, names=NAMES, domain="DEPTH"):
    return "".join(
        f"{x:13.3f}{y:12.3f}{z:12.3f}  0 153   0  1 {1 + (at > 0) + (at == len(line) - 1)}{name:50}"
        f"{'UNKNOWN':20}GEO  {domain:12}{'Survey 1':40}meters\n"
        for line, name in zip(lines, names)
        for at, (x, y, z) in enumerate(line)
    )


def charisma(lines=LINES, names=NAMES):
    return "".join(
        f"INLINE-  100  200  {x}  {y}  {z} {name} {number}\n"
        for number, (line, name) in enumerate(zip(lines, names))
        for x, y, z in line
    )


def _rows(line, separator, tail=""):
    return "".join(separator.join(map(str, vertex)) + f"{tail}\n" for vertex in line)


TEXTS = {"map.bln": bln(), "map.pol": irap(), "map.zmap": zmap()}
NAMED_TEXTS = {"polygons": openworks_polygons(), "sticks": openworks_sticks(), "charisma": charisma()}


def saved(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def features(output):
    """Each feature's name, height and vertices; None for NULL."""
    return [
        (
            *(None if QgsVariantUtils.isNull(feature[field]) else feature[field] for field in ("name", "height")),
            [(at.x(), at.y(), at.z())[: 2 + at.is3D()] for at in feature.geometry().vertices()],
        )
        for feature in features_of(output)
    ]


def vertices(output):
    return [line for _, _, line in features(output)]


def raster(path, values, *, pixel=(12.5, 20.0), south_up=False, no_data=None, crs="EPSG:4527"):
    """Write north-up values whose north-west corner is at EAST, NORTH."""
    width, height = pixel
    down = (NORTH - len(values) * height, 0, height) if south_up else (NORTH, 0, -height)
    stored = np.ascontiguousarray(values[::-1] if south_up else values)
    save_raster(path, stored, (EAST, width, 0, *down), crs, **({} if no_data is None else {"NoDataValue": no_data}))
    return path
