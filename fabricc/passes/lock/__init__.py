"""Keeps what a lock has issued. The usual passes say what the design needs; these bend it to what is there."""
