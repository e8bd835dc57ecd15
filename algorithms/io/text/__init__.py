"""The text formats of mapping and reservoir software: Surfer BLN, ZMap+ and IRAP."""
