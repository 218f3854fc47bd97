"""The summary that `check` and `build` print."""

from fabricc.analysis.figures import NetworkFigures, figures
from fabricc.cli.terminal import aligned
from fabricc.design.quantities import spell
from fabricc.diagnostics import words
from fabricc.ir.fabric import Fabric


def overview(fabric: Fabric) -> str:
    whole = figures(fabric)
    gpus = words.count(whole.gpus, "GPU") + f" of {whole.planned_gpus:,} planned" * (whole.planned_gpus > whole.gpus)
    counts = ((whole.nodes, "node"), (whole.switches, "switch"), (whole.racks, "rack"), (whole.pdus, "PDU"))
    head = [gpus] * bool(whole.gpus) + [words.count(number, noun) for number, noun in counts if number]
    head += ["at least " * bool(whole.devices_without_power) + words.power(whole.power)] * bool(whole.power)
    return "\n\n".join([f"{fabric.design.name}: {', '.join(head)}", *map(_network, whole.networks)])


def _network(network: NetworkFigures) -> str:
    if not network.links:
        return f"{network.name}: {network.protocol}, no links"
    head = [network.protocol, words.count(network.rails, "rail"), *[f"{network.planes} planes"] * (network.planes > 1)]
    head += [words.ratio(network.ratio) if network.ratio else "speeds unknown", words.count(network.hops, "hop")]
    head += [f"{network.islands:,} islands"] * (network.islands > 1)
    head += [f"{network.lids:,} LIDs" + " in the largest" * (network.islands > 1)] if network.lids else []
    rows = [
        (
            tier.name,
            f"{tier.switches:,} × {tier.model}, {tier.downlinks} down"
            + (f" and {tier.uplinks} up" if tier.uplinks else "")
            + (f", {words.ratio(tier.ratio)}" if tier.ratio and tier.uplinks else ""),
        )
        for tier in network.tiers
    ]
    media = ", ".join(f"{count:,} {medium}" for medium, count in network.media.items() if medium)
    cabling = f"{words.count(network.links, 'link')} on {words.count(network.cables, 'cable')}" + f" ({media})" * bool(
        media
    )
    rows.append(
        ("cabling", cabling + f", {words.count(network.transceivers, 'transceiver')}" * bool(network.transceivers))
    )
    if network.cable_length:
        longest = f"the longest {words.number(network.longest_cable)} m"
        latency = f"worst fibre latency {words.number(network.fibre_latency, 0)} ns"
        rows.append(("length", f"{words.number(network.cable_length, 0)} m, {longest}; {latency}"))
    if network.injection:
        bandwidth = f"{words.bandwidth(network.injection)} injection, {words.bandwidth(network.bisection)} bisection"
        storage = f", {spell(network.storage_bandwidth, 'throughput')} storage" if network.storage_bandwidth else ""
        rows.append(("bandwidth", bandwidth + storage))
    return f"{network.name}: {', '.join(head)}\n{aligned(rows, indent='  ')}"
