"""Algorithms on a graph with capacities. They know nothing of fabrics, tiers or ports."""
