"""Matches what a capture saw to the devices and ports of a Fabric."""

from fabricc.field.matching.plan import NOWHERE, Plan
from fabricc.field.matching.state import Doubt, Matching
from fabricc.field.matching.steps import match

__all__ = ["NOWHERE", "Doubt", "Matching", "Plan", "match"]
