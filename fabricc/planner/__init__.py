"""Finds sound designs near a number of GPUs. Each is written out and compiled, and its figures are the compiler's."""

from collections.abc import Sequence
from typing import NamedTuple

from fabricc.analysis.figures import Figures, figures
from fabricc.compiler import Progress, compile_source, quietly
from fabricc.diagnostics import Diagnostic, Source, limits, words
from fabricc.planner.kit import BadRequest, Kit, NoPlan, choose_kit
from fabricc.planner.layouts import Layout, layouts
from fabricc.planner.text import caveat, described, design_text

__all__ = ["BadRequest", "Candidate", "Kit", "NoPlan", "choose_kit", "plan"]


class Candidate(NamedTuple):
    """`room` is the GPUs that can be added without moving a cable."""

    text: str
    layout: str
    caveat: str
    figures: Figures
    room: int
    warnings: list[Diagnostic]


def plan(
    kit: Kit,
    gpus: int,
    grow_to: int | None = None,
    *,
    name: str = "plan.fab",
    imports: Sequence[str] = (),
    progress: Progress = quietly,
) -> list[Candidate]:
    """From the smallest up; at least one has `gpus` or more. `imports` are relative to the design's file `name`."""
    most = grow_to or gpus
    if most // kit.server.gpus > limits.DEVICES:
        raise NoPlan(f"{most:,} GPUs of {kit.item.name} are past fabricc's limit of {limits.DEVICES:,} devices")
    found, refusal = [], _too_few_ports(kit, most)
    for layout in layouts(kit, gpus, grow_to):
        progress(f"compiling {layout.items * kit.gpus:,} GPUs")
        outcome = _compiled(kit, layout, Source(name, design_text(kit, layout, imports)))
        if isinstance(outcome, Candidate):
            found.append(outcome)
        else:
            refusal = outcome
    if not found or found[-1].figures.gpus < gpus:
        raise NoPlan(refusal)
    return found


def _compiled(kit: Kit, layout: Layout, source: Source) -> Candidate | str:
    """The candidate, or why it is not sound."""
    compilation = compile_source(source, locked=False)
    if compilation.failed or not compilation.fabric:
        first = compilation.diagnostics[0]
        return f"{first.message} ({first.label})" if first.label else first.message
    whole = figures(compilation.fabric)
    room = whole.planned_gpus - whole.gpus - kit.gpus * layout.managed
    warnings = [found for found in compilation.diagnostics if found.severity == "warning"]
    return Candidate(source.text, described(kit, layout), caveat(kit, layout), whole, room, warnings)


def _too_few_ports(kit: Kit, gpus: int) -> str:
    ports = f"a {kit.switch.name} has {words.count(kit.ports, 'port')} at {words.speed(kit.link_gbps)}"
    if kit.switch.has_own_uplinks:
        return f"{ports}, and with its separate uplink cages it cannot be its own spine; try another --switch"
    if not kit.leaf_downlinks:
        return f"{ports}, too few for one downlink at {words.ratio(kit.ratio)}; try a higher --ratio"
    return f"{ports}, too few for {gpus:,} GPUs even in four tiers or separate zones; try a larger --switch"
