"""The Fabric: immutable tables of numpy columns that refer to each other by row number. -1 means none."""
