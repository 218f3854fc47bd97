"""Writes a sketch as `design.fab`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product

from fabricc.field.recover.layout import block, quoted, ranges, selectors, wrapped
from fabricc.field.recover.seen import Fit, Seen
from fabricc.field.recover.settings import speed_text
from fabricc.field.recover.sketch import Kind, Network, Served, Sketch, Tier

HOSTS = "hosts.csv"
RESIDUE = "residue.csv"
_PARAMS = {"su": "units", "pod": "pods", "zone": "zones"}
_ORDER = ("speed", "split", "media", "ratio", "uplinks", "groups", "peer_links", "internal")


@dataclass
class Writer:
    """`identity` is by device. The fields after it are filled in as they are found."""

    seen: Seen
    sketch: Sketch
    head: list[str]  # the comments, the name and the made models
    fits: dict[int, Fit]
    identity: dict[int, str]
    omitted: list[str] = field(default_factory=list)  # identities
    tables: list[str] = field(default_factory=list)  # the statements that name them
    allowed: list[str] = field(default_factory=list)  # codes

    def text(self) -> str:
        waivers = [f'allow {code} "as found"' for code in self.allowed]
        networks = [self._network(network) for network in self.sketch.networks.values()]
        parts = [self.head, self._params(), self._nodes(), self._exceptions(), *networks, [*self.tables, *waivers]]
        return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"

    def _params(self) -> list[str]:
        names = self.sketch.unit_names
        lines = [f"param {_param(name)} = {count}" for name, count in zip(names, self.sketch.unit_counts, strict=True)]
        if len(names) > 1:
            lines[-1] += "  # in each pod"
        return lines

    def _nodes(self) -> list[str]:
        main, *others = self.sketch.kinds
        lines = [self._node(main, self.sketch.unit_size)]
        for name in reversed(self.sketch.unit_names):
            lines = [f"unit {name}[{_param(name)}] {{", *(f"  {line}" for line in lines), "}"]
        return lines + [self._node(kind, len(kind.members)) for kind in others]

    def _node(self, kind: Kind, count: int) -> str:
        model = self.sketch.variants(kind.members)[0].model
        return f"node {kind.name}[{count}]: {model}{block(self._naming(kind))}"

    def _naming(self, owner: Kind | Tier) -> dict[str, str]:
        """Devices that are new or omitted get default names, unless the site has given such a name to another."""
        stem = _letters(re.sub(r"\b(r)ail\[|\b(p)lane\[", r"\1\2[", self.identity[owner.members[0]]))
        members = set(owner.members)
        for device in self._named_like.get(stem, ()):
            if device not in members or _numbers(self.seen.devices[device].name) != _numbers(self.identity[device]):
                *outer, _ = re.findall(r"(\w+)\[", self.identity[owner.members[0]])
                words = [owner.network, owner.name] if isinstance(owner, Tier) else [owner.name]
                return {"name": quoted("-".join(["new", *words, *(f"{{{name}}}" for name in (*outer, "i"))]))}
        return {}

    def __post_init__(self) -> None:
        self._named_like: dict[str, list[int]] = defaultdict(list)
        for device in self.identity:
            self._named_like[_letters(self.seen.devices[device].name)].append(device)

    def _exceptions(self) -> list[str]:
        sketch = self.sketch
        lines = []
        absent = self._absent_units() + as_selectors(self.omitted)
        if absent:
            lines += wrapped("omit", absent)
        owners: list[Kind | Tier] = [*sketch.kinds, *sketch.tiers]
        for owner in owners:
            for variant in sketch.variants(owner.members)[1:]:
                these = [self.identity[device] for device in owner.members if sketch.variant_of[device] is variant]
                lines += wrapped("set", as_selectors(these), f" {{ model {variant.model} }}")
        return lines

    def _absent_units(self) -> list[str]:
        """At each depth, those that are missing from a unit that exists."""
        sketch = self.sketch
        absent = []
        for depth in range(1, len(sketch.unit_counts)):
            outer = {path[:depth] for path in sketch.units}
            present = {path[: depth + 1] for path in sketch.units}
            declared = {(*path, index) for path, index in product(outer, range(1, sketch.unit_counts[depth] + 1))}
            absent += selectors(sketch.unit_names[: depth + 1], declared - present)
        return absent

    def _network(self, network: Network) -> list[str]:
        lines = [f"  {name} {count}" for name in ("rails", "planes") if (count := getattr(network, name)) > 1]
        shared = {}
        for name in ("speed", "media"):
            values = {tier.settings.get(name, "") for tier in network.tiers}
            is_alone = not any(each.network == network.name for each in self.sketch.attached) or name == "speed"
            if len(values) == 1 and "" not in values and is_alone:
                shared[name] = values.pop()
        lines += [f"  {name} {value}" for name, value in shared.items()]
        for tier in network.tiers:
            lines += self._tier(tier, shared)
        for ports, tier, its_network, settings in self.sketch.attached:
            if its_network == network.name:
                target = tier.name if tier.network == network.name else f"{tier.network}.{tier.name}"
                lines.append(f"  attach {self._ports(ports)} to {target}{block(settings)}")
        lines += self._outside_links(network)
        head = f"network {network.name}: {network.protocol}"
        return [f"{head} {{", *lines, "}"] if lines else [head]

    def _tier(self, tier: Tier, shared: dict[str, str]) -> list[str]:
        count = f"[{tier.settings['count']}]" if "count" in tier.settings else ""
        model = self.sketch.variants(tier.members)[0].model
        over = [lower.name for lower in tier.below] + [self._ports(ports) for ports in tier.over]
        unit, plane, rail = tier.scope
        scope = self.sketch.unit_names[: len(unit)][-1:] + ["rail"] * bool(rail) + ["plane"] * bool(plane)
        per = f" per {', '.join(scope)}" if scope else ""
        settings = {name: tier.settings[name] for name in _ORDER if name in tier.settings and name not in shared}
        return wrapped(f"  tier {tier.name}{count}: {model} over", over, per + block(settings | self._naming(tier)))

    def _ports(self, ports: Served) -> str:
        owner = ports.owner
        name = f"{owner.network}.{owner.name}" if isinstance(owner, Tier) else owner.name
        example = self.sketch.variants(owner.members)[0].members[0]
        is_whole = len(ports.numbers) == self.fits[example].model.groups[ports.group].ports
        return f"{name}.{ports.group}" if is_whole else f"{name}.{ports.group}[{ranges(ports.numbers)}]"

    def _outside_links(self, network: Network) -> list[str]:
        far_ports: dict[tuple[int, str, str, str], dict[int, str]] = defaultdict(dict)
        for link in self.seen.outside_links:
            if link.network == network.name:
                fit = self.fits[link.a]
                row = fit.rows[link.a_port]
                mode = fit.ports.mode_of(row)
                settings = f"speed {speed_text(link.gbps)}; " if link.gbps else ""
                if fit.model.kind == "switch" and len(mode.group.split) > 1:
                    settings += f"split {mode.split}; "
                far = self.seen.devices[link.b].name
                far_ports[link.a, mode.group.name, far, settings][int(fit.ports.number[row])] = link.b_port
        lines = []
        for (device, group, far, settings), port_at in far_ports.items():
            start = f"  link {self.identity[device]}.{group}[{ranges(port_at)}] to {quoted(far)} {{ {settings}far_port"
            lines += wrapped(start, [quoted(port_at[number]) for number in sorted(port_at)], " }")
        return lines


def first_identities(seen: Seen, sketch: Sketch) -> dict[int, str]:
    """The switches of a cell count in the order of their tier. A device of no declaration goes by its name."""
    identity = {device: record.name for device, record in enumerate(seen.devices) if seen.ports[device]}
    main, *others = sketch.kinds
    for node, path in sketch.place_of.items():
        identity[node] = _path(list(zip([*sketch.unit_names, main.name], path, strict=True)))
    for kind in others:
        identity |= {node: f"{kind.name}[{index}]" for index, node in enumerate(kind.members, 1)}
    for tier in sketch.tiers:
        so_far: dict[object, int] = defaultdict(int)
        for switch in tier.members:
            cell = tier.cell_of[switch]
            so_far[cell] += 1
            steps = list(zip(sketch.unit_names, cell.unit, strict=False))
            steps += [("plane", cell.plane), ("rail", cell.rail), (tier.name, so_far[cell])]
            identity[switch] = f"{tier.network}.{_path(steps)}"
    return identity


def as_selectors(identities: list[str]) -> list[str]:
    """A switch's index counts those that the rest of its selector leaves, so only those of one cell share one."""
    paths: dict[tuple[str, tuple[str, ...]], list[tuple[int, ...]]] = defaultdict(list)
    for identity in identities:
        is_switch = "[" not in identity.partition(".")[0]
        cell, _, rest = identity.rpartition(".") if is_switch else ("", "", identity)
        names, indices = zip(*re.findall(r"(\w+)\[(\d+)\]", rest), strict=True)
        paths[cell and f"{cell}.", names].append(tuple(map(int, indices)))
    return [cell + selector for (cell, names), these in paths.items() for selector in selectors(names, these)]


def _path(steps: list[tuple[str, int]]) -> str:
    return ".".join(f"{name}[{index}]" for name, index in steps if index)


def _param(unit: str) -> str:
    return _PARAMS.get(unit, f"{unit}_count")


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


def _numbers(text: str) -> list[str]:
    return re.findall("[1-9][0-9]*", text)
