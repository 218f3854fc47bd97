"""Where a device stands, in words."""

from fabricc.ir.fabric import Fabric


def short_place(fabric: Fabric, device: int, port: str = "") -> str:
    """`A01-05 U33 17/1`. The device is named only where its rack and U do not tell which it is."""
    rack, u = int(fabric.devices.rack[device]), int(fabric.devices.u[device])
    words = (fabric.site.rack_names[rack] if rack >= 0 else "", f"U{u}" if rack >= 0 and u else fabric.names[device])
    return " ".join(filter(None, (*words, port)))


def rack_place(fabric: Fabric, device: int) -> str:
    """`rack A01-05, U33`, or nothing if it is in no rack."""
    rack, u = int(fabric.devices.rack[device]), int(fabric.devices.u[device])
    if rack < 0:
        return ""
    return f"rack {fabric.site.rack_names[rack]}" + (f", U{u}" if u else "")


def full_place(fabric: Fabric, device: int) -> str:
    """`hall a, rack A01-05, U33`."""
    rack, site = int(fabric.devices.rack[device]), fabric.site
    if rack < 0:
        return "in no rack"
    return f"hall {site.halls[int(site.racks.hall[rack])].name}, {rack_place(fabric, device)}"
