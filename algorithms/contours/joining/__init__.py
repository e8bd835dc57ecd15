"""Making whole contours of `pieces`: the `bridges` that fit, each piece's `standing` among its neighbours, and the
`joins` that are chosen in `rounds`.

Lengths are in units in which a drawn line is two to four wide, such as a scan's working pixels.
"""
