"""Measures a finished Fabric. Checks judge these figures and back ends print them."""
