"""The exchange formats of mapping and reservoir software: Surfer BLN, ZMap+, IRAP, CPS-3, OpenWorks and Charisma."""
