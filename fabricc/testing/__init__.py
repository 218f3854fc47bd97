"""Golden tests: a design's text outputs, kept in a folder and compared with each new compilation."""
