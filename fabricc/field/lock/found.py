"""A lock of what is already cabled. The ports are the site's; the places, parts and lengths are the design's."""

from collections.abc import Iterator, Sequence

from fabricc.compiler import build_fabric
from fabricc.diagnostics import Fault, Log
from fabricc.field.lock.issue import WORD_OF_KIND, device_records, following, leg_records
from fabricc.field.lock.sightings import End, Sighting
from fabricc.inputs.lock import ENDS, UNNAMED, Leg, Lock
from fabricc.ir.fabric import Fabric
from fabricc.ir.pins import Pins
from fabricc.passes.lock.issued import current_devices, port_names


def lock_as_found(fabric: Fabric, seen: Sequence[Sighting], params: Sequence[str]) -> Lock:
    """Cables that were locked before and are not seen now stay, since a capture may show only one network."""
    before, devices = fabric.pins.lock, device_records(fabric)
    found = list(_as_legs(fabric, seen))
    links, plugs = {leg.link for leg in found}, {end for leg in found for end in (leg.a_end, leg.b_end)}
    earlier = list(_earlier_legs(fabric))
    kept = [leg for leg in earlier if leg.link in links or plugs.isdisjoint((leg.a_end, leg.b_end))]
    # A cable that is found at another far port is still the one whose ID its lower end gave it.
    known, at_a = {leg.link for leg in kept}, {leg.a_end: leg for leg in earlier if not leg.segment}
    retired = set(before.retired)
    for number, leg in enumerate(leg for leg in found if leg.link not in known):
        if (old := at_a.get(leg.a_end)) and leg.cable in ("", old.cable):
            kept.append(old._replace(b=leg.b, b_port=leg.b_port))
        else:
            kept.append(leg if leg.cable and leg.cable not in retired else leg._replace(cable=f"{UNNAMED}{number}"))
    draft, trial = following(before, Lock("", params, devices, kept)), Log()
    fitted = build_fabric(fabric.design, Pins(lock=draft), trial)
    if trial.failed:
        raise Fault(next(diagnostic for diagnostic in trial.diagnostics if diagnostic.severity == "error"))
    legs = _completed(fitted, kept, {leg.a_end for leg in earlier}, set(draft.retired))
    return following(before, Lock("", params, devices, legs))


def _earlier_legs(fabric: Fabric) -> Iterator[Leg]:
    """The legs of the present lock, by the identities that their devices have now."""
    if lock := fabric.pins.lock:
        heirs = zip(lock.devices, current_devices(fabric).tolist(), strict=True)
        now = {"": ""} | {device.device: fabric.identities[heir] for device, heir in heirs if heir >= 0}
        for leg in lock.legs:
            if all(getattr(leg, end) in now for end in ENDS):
                yield leg._replace(a=now[leg.a], b=now[leg.b], a_panel=now[leg.a_panel], b_panel=now[leg.b_panel])


def _as_legs(fabric: Fabric, seen: Sequence[Sighting]) -> Iterator[Leg]:
    links, ports, identities = fabric.links, port_names(fabric), fabric.identities
    a_ends = zip(links.a_device.tolist(), links.a_port.tolist(), strict=True)
    b_ends = zip(links.b_device.tolist(), links.b_port.tolist(), strict=True)
    planned = {
        a: (b, WORD_OF_KIND.get(kind, "link")) for a, b, kind in zip(a_ends, b_ends, links.kind.tolist(), strict=True)
    }
    switching = [mode.group.forwards for mode in fabric.ports.modes]

    def level(end: End) -> int:
        return int(fabric.levels[end[0]]) if switching[fabric.ports.mode[end[1]]] else 0

    for sighting in seen:
        a, b = sorted(sighting.ends or (), key=lambda end: (level(end), end))
        if planned.get(b, (None,))[0] == a:
            a, b = b, a
        far, kind = planned.get(a, (None, "attach"))
        if far != b and level(a) and fabric.switch_networks[a[0]] == fabric.switch_networks[b[0]]:
            kind = "peer" if level(a) == level(b) else "tier"
        yield Leg(sighting.cable, kind, identities[a[0]], ports[a[1]], identities[b[0]], ports[b[1]])


def _completed(fitted: Fabric, found: list[Leg], locked_before: set[tuple[str, str]], retired: set[str]) -> list[Leg]:
    """Each found link with the cables that the design gives it, in the design's order, but ending where it was seen."""
    waiting: dict[tuple[str, ...], list[Leg]] = {}
    for leg in found:
        waiting.setdefault(leg.a_end, []).append(leg)
    legs, done = list[Leg](), set[tuple[str, ...]]()
    for leg in leg_records(fitted):
        if theirs := waiting.get(lower := leg.a_end):
            if not (lower in locked_before and theirs[0].part):
                legs.append(leg._replace(b=theirs[0].b, b_port=theirs[0].b_port))
            elif lower not in done:
                legs += theirs
            done.add(lower)
    # The design has no link at these ports, and so no ID for them.
    used = retired | set(fitted.cable_ids) | {leg.cable for leg in found}
    spare = (name for number in range(1, len(used) + len(found) + 1) if (name := f"FOUND-{number}") not in used)
    rest = (leg for leg in found if leg.a_end not in done)
    return legs + [leg._replace(cable=next(spare)) if leg.cable.startswith(UNNAMED) else leg for leg in rest]
