"""Writes a model for each variant that the catalogue lacks. It states the ports that were seen and their speed.

The language wants a cage and a speed for every port. Where the source gives none, those are `UNKNOWN` and the param
`unknown_speed`, so that neither can be taken for a fact.
"""

import re
from collections import defaultdict

from fabricc.design.catalog import Catalog
from fabricc.design.hardware import Model
from fabricc.diagnostics.words import natural
from fabricc.field.recover.labels import find_numbering, literal
from fabricc.field.recover.layout import quoted, wrapped
from fabricc.field.recover.seen import Fit, Seen, SeenLink
from fabricc.field.recover.settings import speed_text, usual_speed
from fabricc.field.recover.sketch import Sketch, Variant, fresh_name
from fabricc.ir.ports import Ports

UNKNOWN_SPEED = "unknown_speed"
_CAGE = 'cage UNKNOWN { description "Not known: stands for any cage"; confidence estimate; lanes 8; lane_speed 200G }'
_NAMES = {"rdma_name": r"[a-z]+\d*_\d+|HCA-\d+", "os_name": r"(?:swp?|Ethernet|eth|[egx][te]-|en[ops]|ibp)\d\S*"}


def made_variants(sketch: Sketch) -> list[Variant]:
    return [variant for variant in dict.fromkeys(sketch.variant_of.values()) if variant.made]


def model_lines(seen: Seen, sketch: Sketch, catalog: Catalog) -> list[str]:
    """Also gives each made variant the name that its model has in the design."""
    taken = {name.lower() for name in catalog.names()} | {"unknown"}
    lines = []
    for variant in made_variants(sketch):
        variant.model = fresh_name(variant.model.upper(), taken)
        taken.add(variant.model.lower())
        lines += _model(seen, variant)
    if not lines:
        return []
    head = [
        "# The catalogue lacks these, so they have only the ports that were seen. Add their GPUs, height and power."
    ]
    if any(UNKNOWN_SPEED in line for line in lines):
        head.append(f"param {UNKNOWN_SPEED} = 100G  # a stand-in, as are the ratios: the source gives no speed")
    return [*head, _CAGE, *lines]


def _model(seen: Seen, variant: Variant) -> list[str]:
    is_switch = seen.devices[variant.members[0]].kind == "switch"
    links_of_port: dict[str, list[SeenLink]] = defaultdict(list)
    for device in variant.members:
        for port, link in seen.ports[device].items():
            links_of_port[port].append(link)
    ports_of_group: dict[str, list[str]] = {"data": []} if is_switch else {}
    for port in sorted(variant.slots, key=variant.slots.__getitem__):
        ports_of_group.setdefault(variant.slots[port].group, []).append(port)

    description = quoted(f"{variant.seen_as or 'Model not stated'}; known only by the ports in use")
    lines = [f"{'switch' if is_switch else 'server'} {variant.model} {{"]
    lines.append(f"  description {description}; confidence derived")
    for group, ports in ports_of_group.items():
        links = [link for port in ports for link in links_of_port[port]]
        far_groups = [far for link in links[:64] for far in _known_ends(seen, link)]
        parts = max((variant.slots[port].part for port in ports), default=0) + 1
        gbps = max((usual_speed(links_of_port[port]) for port in ports), default=0.0)
        gbps = gbps or max((speed for _, speed in far_groups), default=0.0)
        speed = speed_text(gbps * parts) if gbps else UNKNOWN_SPEED + f" * {parts}" * (parts > 1)
        cage = "RJ45" if any(name == "RJ45" for name, _ in far_groups) else "UNKNOWN"
        lines += _group(group, ports, cage, speed, parts, is_switch)
    return [*lines, "}"]


def _known_ends(seen: Seen, link: SeenLink) -> list[tuple[str, float]]:
    """The cage and speed of each end whose model is known."""
    ends = []
    for device, port in ((link.a, link.a_port), (link.b, link.b_port)):
        if fit := seen.known.get(device):
            mode = fit.ports.mode_of(fit.rows[port])
            ends.append((mode.group.cage.name, mode.gbps))
    return ends


def _group(name: str, ports: list[str], cage: str, speed: str, parts: int, is_switch: bool) -> list[str]:
    settings = [f"speed {speed}"]
    if is_switch and name == "aux":
        settings.append("purpose auxiliary")
    is_in_order = parts == 1 and ports == sorted(ports, key=natural)
    numbering = find_numbering(ports, may_skip=is_switch and name == "data") if is_in_order else None
    labels = [quoted(numbering.template)] if numbering else [quoted(literal(port)) for port in ports]
    cages = numbering.ports if numbering else max(len(ports) // parts, 1)
    namings = ["label"] if ports else []
    namings += [setting for setting, usual in _NAMES.items() if ports and all(re.fullmatch(usual, p) for p in ports)]

    head = f"  ports {name}[{cages}]: {cage} {{"
    one_line = f"{head} {'; '.join([*settings, *(f'{setting} ' + ', '.join(labels) for setting in namings)])} }}"
    if parts == 1 and len(one_line) <= 120:
        return [one_line]
    if parts == 1:
        lists = [line for setting in namings for line in wrapped(f"    {setting}", labels)]
        return [head, f"    {'; '.join(settings)}", *lists, "  }"]
    lists = [line for setting in namings for line in wrapped(f"      {setting}", labels)]
    return [head, f"    speed {speed}; split 1, {parts}", f"    when_split {parts} {{", *lists, "    }", "  }"]


def all_fits(seen: Seen, sketch: Sketch, catalog: Catalog) -> dict[int, Fit]:
    """For every node and switch. `catalog` has the made models."""
    models = {model.name: model for model in catalog.every(Model, "switch", "server")}
    fits = dict(seen.known)
    for variant in made_variants(sketch):
        model = models[variant.model]
        ports = Ports((model,))
        fit = Fit(model, ports, {label: row for row, label in enumerate(ports.label)})
        fits |= dict.fromkeys(variant.members, fit)
    return fits
