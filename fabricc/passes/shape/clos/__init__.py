"""The Clos: tiers of switches, each over node ports or over other tiers. Start reading at `tiers.py`."""
