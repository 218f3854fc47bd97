"""Lays out the floor and stands every device in a rack. It starts in `devices`."""
