"""Readers of what a site knows about its cabling: cable sheets, NDT files, device lists and `.topo` files."""
