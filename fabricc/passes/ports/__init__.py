"""The port allocator: turns the edges of any shape into links. Start reading at `assign.py`."""
