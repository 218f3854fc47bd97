"""Reads what discovery tools print, whichever tool it was, into plain records."""

from fabricc.inputs.captures.files import capture_of, read_captures
from fabricc.inputs.captures.records import Capture, Seen, SeenLink

__all__ = ["Capture", "Seen", "SeenLink", "capture_of", "read_captures"]
