"""Readers of sheets, captures and locks, to plain records."""
