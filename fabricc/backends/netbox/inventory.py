"""The site, its halls and racks, and the devices in them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fabricc.backends.columns import Cell
from fabricc.backends.netbox.records import NAME, Records, slugs
from fabricc.backends.tokens import RENAME, require_distinct
from fabricc.diagnostics import words
from fabricc.ir.arrays import distinct, largest
from fabricc.ir.fabric import Fabric

_NO_VENDOR = "Generic"
_TALLEST_RACK = 100
_COLOURS = {
    "node": "4caf50",
    "switch": "2196f3",
    "pdu": "ff9800",
    "panel": "9e9e9e",
    "fixture": "795548",
    "external": "607d8b",
}


class Inventory:
    def __init__(self, fabric: Fabric) -> None:
        self._fabric, self.site = fabric, fabric.design.name
        self._rows = np.flatnonzero(fabric.devices.built)
        self._devices = devices = fabric.devices.take(self._rows)
        self._status = "active" if all(role.imported for role in fabric.roles) else "planned"
        self._racks = distinct(devices.rack[devices.rack >= 0])
        self._halls = [fabric.site.halls[hall].name for hall in fabric.site.racks.hall.tolist()]
        self._types = {
            m: (fabric.models[m].vendor or _NO_VENDOR, fabric.models[m].name) for m in distinct(devices.model)
        }
        self._roles = {index: self._role_name(index) for index in distinct(devices.role)}
        # Models of one name are one type, and so of one height.
        self._first_of_type = {kind: index for index, kind in reversed(self._types.items())}
        self._heights = np.zeros(len(fabric.models), np.int64)
        for index, kind in self._types.items():
            self._heights[index] = math.ceil(fabric.models[self._first_of_type[kind]].height)
        NAME.require([self.site], "design's name", "state another with `fabric`")
        NAME.require((fabric.names[device] for device in self._rows.tolist()), "device name", RENAME)
        NAME.require((fabric.site.rack_names[rack] for rack in self._racks), "rack name")
        NAME.require((self._halls[rack] for rack in self._racks), "hall name")
        NAME.require((text for kind in self._types.values() for text in kind), "vendor or model")
        NAME.require(self._roles.values(), "role")
        require_distinct((f"{self._halls[rack]}/{fabric.site.rack_names[rack]}" for rack in self._racks), "rack")

    def _role_name(self, index: int) -> str:
        role = self._fabric.roles[index]
        if role.kind == "external":
            return role.kind
        return f"{self._fabric.networks[role.network].name} {role.name}" if role.network >= 0 else role.name

    def sites(self) -> Records:
        return Records(("name", "slug", "status"), [(*pair, self._status) for pair in slugs([self.site]).items()])

    def locations(self) -> Records:
        halls = slugs(self._halls[rack] for rack in self._racks)
        return Records(("site", "name", "slug", "status"), [(self.site, *pair, self._status) for pair in halls.items()])

    def racks(self) -> Records:
        site, devices = self._fabric.site, self._devices.take(self._devices.rack >= 0)
        tops = largest(devices.rack, devices.u + self._heights[devices.model] - 1, len(site.racks))
        rows = []
        for rack in self._racks:
            height = min(max(int(site.rack_types[site.racks.type[rack]].height), int(tops[rack]), 1), _TALLEST_RACK)
            rows.append((self.site, self._halls[rack], site.rack_names[rack], self._status, 19, height))
        return Records(("site", "location", "name", "status", "width", "u_height"), rows)

    def manufacturers(self) -> Records:
        return Records(("name", "slug"), list(slugs(vendor for vendor, _ in self._types.values()).items()))

    def device_types(self, interfaces: Mapping[int, list[dict[str, Any]]]) -> Iterator[dict[str, Any]]:
        slug_of = slugs(name for _, name in self._types.values())
        for (vendor, name), index in sorted(self._first_of_type.items()):
            model, height = self._fabric.models[index], int(self._heights[index])
            yield {
                "manufacturer": vendor,
                "model": name,
                "slug": slug_of[name],
                **({"part_number": model.part} if model.part and len(model.part) <= 50 else {}),
                "u_height": height,
                "is_full_depth": height > 0,
                "interfaces": interfaces.get(index, []),
            }

    def roles(self) -> Records:
        colours = {name: _COLOURS[self._fabric.roles[index].kind] for index, name in self._roles.items()}
        return Records(
            ("name", "slug", "color"), [(name, slug, colours[name]) for name, slug in slugs(colours).items()]
        )

    def devices(self, notes: list[str]) -> Records:
        fabric, devices, rows = self._fabric, self._devices, list[tuple[Cell, ...]]()
        columns = (self._rows, devices.role, devices.model, devices.rack, devices.u, self._heights[devices.model])
        listed = list(zip(*(column.tolist() for column in columns), strict=True))
        claims = Counter((rack, slot) for *_, rack, u, height in listed if u for slot in range(u, u + height))
        unplaced = 0
        for device, role, model, rack, u, height in listed:
            fits = height and u + height - 1 <= _TALLEST_RACK and all(claims[rack, u + n] == 1 for n in range(height))
            unplaced += bool(rack >= 0 and u and not fits)
            place = (self._halls[rack], fabric.site.rack_names[rack]) if rack >= 0 else (None, None)
            slot = (u, "front") if rack >= 0 and u and fits else (None, None)
            status = "active" if fabric.roles[role].imported else "planned"
            rows.append(
                (fabric.names[device], self._roles[role], *self._types[model], status, self.site, *place, *slot)
            )
        if unplaced:
            notes.append(
                f"`netbox` gives no U for {words.count(unplaced, 'device')} of unknown height, or in another's way"
            )
        what = ("name", "role", "manufacturer", "device_type", "status")
        return Records((*what, "site", "location", "rack", "position", "face"), rows)
