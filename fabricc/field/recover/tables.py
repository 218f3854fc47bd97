"""The tables beside a recovered design: the site's names, the residue, and the switches that are in no tier."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from fabricc.backends.columns import Cell, csv_cell
from fabricc.diagnostics.words import natural
from fabricc.field.adopt.write import DESIGN, design_files
from fabricc.field.recover.differences import Residue
from fabricc.field.recover.text import Writer
from fabricc.field.recover.wiring import Wiring
from fabricc.inference.installation import Installation
from fabricc.inputs.residue import COLUMNS, FORMAT


def hosts_table(writer: Writer) -> str:
    declared = writer.sketch.owners()
    rows = [(writer.identity[device], writer.seen.devices[device].name) for device in declared]
    return _csv([("device", "name"), *sorted(rows, key=lambda row: natural(row[0]))])


def names_by_identity(writer: Writer) -> dict[str, str]:
    return {identity: writer.seen.devices[device].name for device, identity in writer.identity.items()}


def residue_table(writer: Writer, wiring: Wiring, residue: Residue) -> str:
    """Empty if the design itself says all."""
    name_of = names_by_identity(writer)
    in_design = set(writer.omitted)
    rows: list[dict[str, Cell]] = []
    for number, planned in residue.odd_links.items():
        link = writer.seen.links[number]
        (a, a_port), (b, b_port) = wiring.ends(link)
        row: dict[str, Cell] = {"action": "internal" if link.is_internal else "link", "network": link.network}
        row |= {"a_device": name_of[a], "a_port": a_port, "b_device": name_of[b], "b_port": b_port}
        row |= {"gbps": link.gbps or None, "cable": None if link.is_internal else link.spare_id}
        expected = f"; the pattern has {name_of[planned]}" if planned else ""
        rows.append(row | {"note": f"port {link.a_port} to port {link.b_port}{expected}"})
    rows += [{"action": "omit", "a_device": name_of[device], "a_port": port} for device, port in residue.missing_ports]
    rows += [{"action": "omit", "a_device": name_of[a], "b_device": name_of[b]} for a, b in residue.missing_pairs]
    rows += [{"action": "omit", "a_device": device} for device in residue.missing_devices if device not in in_design]
    cells = [[(row | {"fabricc_format": FORMAT}).get(column) for column in COLUMNS] for row in rows]
    return _csv([COLUMNS, *cells]) if rows else ""


def stray_switches(writer: Writer) -> list[int]:
    declared = writer.sketch.owners()
    return [device for device in writer.identity if device not in declared and device in writer.fits]


def asbuilt_tables(writer: Writer, site: Installation) -> dict[str, str]:
    """The stray switches and the links among them, as plain `import` writes them; or nothing if there are none."""
    strays = {switch: number for number, switch in enumerate(stray_switches(writer))}
    if not strays:
        return {}
    records = [site.devices[switch]._replace(model=writer.fits[switch].model.name) for switch in strays]
    # The design's floor is assumed, so a real rack has no place on it.
    records = [record._replace(hall="", rack="", u=0, x_m=None, y_m=None) for record in records]
    part = Installation(records, [], [], [site.levels[switch] for switch in strays])
    for wire, (a, b) in zip(site.wires, site.ends, strict=True):
        if a in strays and b in strays:
            part.wires.append(wire)
            part.ends.append((strays[a], strays[b]))
    if not part.wires:
        rows = [(record.name, record.kind, record.role, record.model, record.network) for record in records]
        devices = _csv([("device", "kind", "role", "model", "network"), *rows])
        return {"devices.csv": devices, "links.csv": "a_device,a_port,b_device,b_port\n"}
    outputs = design_files(part, {}, [Path(DESIGN)])
    return {output.path: str(output.content) for output in outputs if output.path != DESIGN}


def _csv(rows: Iterable[Sequence[Cell]]) -> str:
    return "".join(",".join(map(csv_cell, row)) + "\n" for row in rows)
