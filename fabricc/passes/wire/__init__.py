"""Gives links their ports: those of the tiers, then `link`, then `attach`."""
