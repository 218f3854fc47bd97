"""The sheets with a row for each cable or cable end: the master sheet, the pull lists and the connect lists."""

from collections.abc import Mapping

import numpy as np

from fabricc.analysis.bundles import bundles, device_ranks, stations
from fabricc.analysis.faceplate import SIDES, faceplate
from fabricc.analysis.memo import once
from fabricc.analysis.places import short_place
from fabricc.analysis.plugs import ENDS, leg_counts, plugs
from fabricc.analysis.rails import link_planes, link_rails
from fabricc.backends.columns import Column, Sheet, numbers
from fabricc.backends.workbook import schema
from fabricc.backends.workbook.colours import rail_fills
from fabricc.backends.xlsx import Book, Layout, add_table
from fabricc.diagnostics import words
from fabricc.ir.arrays import Flags, Ints, factorize, shared
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LengthSource

_WIDEST = {**dict.fromkeys(("Module", "A module", "B module", schema.PART), 20), schema.LEGS: 22}
_SIGN_OFF = "Done by ______________________     Date ______________     Checked by ______________________"


def add_cables(book: Book, fabric: Fabric, rows: Ints, entries: Sheet) -> None:
    cables, bundled, rows = fabric.cables, bundles(fabric), _in_order(fabric, rows)
    gbps = fabric.links.gbps[cables.link[rows]]
    sheet = {
        schema.ID: Column(fabric.cable_ids, rows),
        "Revision": Column([fabric.design.paperwork.revision], np.zeros(len(rows), np.int8)),
        "Network": Column([network.name for network in fabric.networks], cables.network[rows]),
        "Rail": _positive(_rails(fabric)[rows]),
        "Plane": _positive(_planes(fabric)[rows]),
        "Bundle": Column(bundled.names, bundled.bundle[rows]),
        "Sequence": numbers(bundled.sequence[rows]),
        **_end(fabric, "A ", cables.a_device[rows], cables.a_port[rows]),
        **_end(fabric, "B ", cables.b_device[rows], cables.b_port[rows]),
        schema.SPEED: numbers(gbps, gbps > 0, places=3),
        "Medium": Column([part.medium for part in fabric.parts], cables.part[rows]),
        **_stock(fabric, rows),
        "Length source": Column(
            [source.name.lower() for source in LengthSource], np.where(cables.length[rows] > 0, cables.source[rows], -1)
        ),
        **_filled({schema.LEGS: leg_texts(fabric).take(rows)}),
        **{name: column.take(rows) for name, column in entries.items()},
    }
    add_table(
        book,
        schema.CABLES,
        sheet,
        blank={name: schema.CREW.get(name, 10) for name in entries if name != schema.CHANGED},
        numeric=[schema.ACTUAL_LENGTH],
        widest=_WIDEST,
        bold=[schema.ID, schema.CHANGED],
        fills={"Rail": rail_fills(_rails(fabric)[rows])},
        layout=Layout((), frozen_columns=1, pages_across=2),
    )


def _in_order(fabric: Fabric, rows: Ints) -> Ints:
    """By network, tier and lower end. The cords and the trunk of one link follow each other."""
    cables, ports = fabric.cables, fabric.ports
    device, port = fabric.links.a_device[cables.link[rows]], fabric.links.a_port[cables.link[rows]]
    group = np.array([mode.first_cage for mode in ports.modes], int)[ports.mode[port]]
    within = (cables.segment[rows], ports.lane[port], ports.number[port], group)
    return rows[np.lexsort((*within, device_ranks(fabric)[device], fabric.levels[device], cables.network[rows]))]


def add_pull_lists(book: Book, fabric: Fabric, rows: Ints, entries: Sheet) -> None:
    cables, bundled = fabric.cables, bundles(fabric)
    rows = rows[np.lexsort((bundled.sequence[rows], bundled.bundle[rows]))]
    bundle = bundled.bundle[rows]
    ends = {
        **_end(fabric, "A ", cables.a_device[rows], cables.a_port[rows]),
        **_end(fabric, "B ", cables.b_device[rows], cables.b_port[rows]),
    }
    fields = ["hall", "rack", "U", "side", "device", "port"]
    if len(fabric.site.halls) < 2:
        fields.remove("hall")
    if all((ends[f"{end} U"].rows >= 0).all() for end in ENDS):
        fields.remove("device")  # the rack and U tell which it is
    shown = [f"{end} {field}" for end in ENDS for field in fields]
    sheet = {
        "Bundle": Column(bundled.names, bundle),
        "No.": numbers(bundled.sequence[rows]),
        "Of": numbers(_bundle_sizes(fabric)[bundle]),
        schema.ID: Column(fabric.cable_ids, rows),
        **_stock(fabric, rows),
        "Rail": _positive(_rails(fabric)[rows]),
        **{heading: ends[heading] for heading in shown},
        schema.LEGS: leg_texts(fabric).take(rows),
    }
    add_table(
        book,
        schema.PULL,
        _filled(sheet) | {name: entries[name].take(rows) for name in schema.PULL_CREW},
        blank=schema.PULL_CREW,
        numeric=[schema.ACTUAL_LENGTH],
        widest=_WIDEST,
        bold=[schema.ID],
        fills={"Rail": rail_fills(_rails(fabric)[rows])},
        rules=_starts(bundle),
        layout=Layout((), footnote=_SIGN_OFF),
        together=np.flatnonzero(_starts(bundle)),
    )


def add_connect_lists(book: Book, fabric: Fabric, rows: Ints, entries: Sheet) -> None:
    """`rows` are of `plugs`. Each rack starts a page, and goes from its top device down."""
    plug, ports, u = plugs(fabric), fabric.ports, fabric.devices.u
    device, port = plug.device[rows], plug.port[rows]
    within = (ports.lane[port], ports.cage[port], device_ranks(fabric)[device], -u[device])
    rows = rows[np.lexsort((*within, stations(fabric)[device]))]
    device, port, cable, far = plug.device[rows], plug.port[rows], plug.cable[rows], plug.far[rows]
    near, other = _end(fabric, "", device, port), _end(fabric, "Far ", plug.device[far], plug.port[far])
    module = near["Module"]
    again = (module.rows >= 0) & ~_starts(fabric.cages(device, port))
    end, first = factorize(plug.end[rows], plug.leg[rows])
    ends = [f"{ENDS[plug.end[row]]}{plug.leg[row] or ''}" for row in rows[first].tolist()]
    rail = np.where(plug.far_ends[rows] > 1, _rails(fabric)[cable], link_rails(fabric)[plug.link[rows]])
    sheet = {
        **{heading: near[heading] for heading in ("Hall", "Rack", "U", "Device", "Side")},
        "Port": Column(plug.labels, plug.label[rows]),
        "Module": Column([*module.values, "(same module)"], np.where(again, len(module.values), module.rows)),
        schema.ID: Column(fabric.cable_ids, cable),
        schema.END: Column(ends, end),
        "Rail": _positive(rail),
        **{heading: other[heading] for heading in ("Far hall", *schema.FAR_END[:3])},
        "Far port": Column(plug.labels, np.where(plug.far_ends[far] > 1, plug.far_port[rows], plug.label[far])),
        **_stock(fabric, cable),
    }
    if len(fabric.site.halls) < 2:
        del sheet["Hall"], sheet["Far hall"]
    crew = {name: entries[name].take(cable) for name in schema.CONNECT_CREW if name != schema.CONNECTED}
    add_table(
        book,
        schema.CONNECT,
        {**_filled(sheet), schema.CONNECTED: _connected(entries, ends, end, cable), **crew},
        blank=schema.CONNECT_CREW,
        widest=_WIDEST,
        bold=["Port", schema.ID],
        fills={"Rail": rail_fills(rail)},
        rules=_starts(device),
        layout=Layout((), breaks=np.flatnonzero(_starts(fabric.devices.rack[device]))[1:].tolist(), footnote=_SIGN_OFF),
    )


def _connected(entries: Sheet, ends: list[str], end: Ints, cable: Ints) -> Column:
    values: list[str | float | None] = []
    rows = np.full(len(cable), -1, np.int32)
    for code, name in enumerate(ends):
        if ticks := entries.get(schema.connected_column(name)):
            these = np.flatnonzero((end == code) & (ticks.rows[cable] >= 0))
            rows[these] = np.arange(len(these)) + len(values)
            values += [ticks.values[row] for row in ticks.rows[cable[these]].tolist()]
    return Column(values, rows)


@once
def leg_texts(fabric: Fabric) -> Column:
    """By cable: where each leg of a splitter goes, and how many are spare."""
    plug, made_with = plugs(fabric), leg_counts(fabric)
    legs: dict[int, list[str]] = {}
    rows = np.flatnonzero(plug.leg > 0)
    for cable, end, leg, device, label in zip(
        *(column[rows].tolist() for column in (plug.cable, plug.end, plug.leg, plug.device, plug.label)), strict=True
    ):
        legs.setdefault(cable, []).append(f"{ENDS[end]}{leg}: {short_place(fabric, device, plug.labels[label])}")
    for cable, texts in legs.items():
        if texts[0][0] != texts[-1][0]:  # a trunk, whose legs are too many to list
            texts[:] = [f"{words.count(len(texts) // 2, 'leg')} at each end"]
        elif (spare := made_with[cable] - len(texts)) > 0:
            texts.append(f"{spare} spare")
    index = np.full(len(fabric.cables), -1, np.int32)
    index[list(legs)] = np.arange(len(legs))
    return Column(["; ".join(texts) for texts in legs.values()], index)


def _end(fabric: Fabric, prefix: str, device: Ints, port: Ints) -> dict[str, Column]:
    site, rack = fabric.site, fabric.devices.rack[device]
    columns = {
        "hall": Column([hall.name for hall in site.halls], np.append(site.racks.hall, -1)[rack].astype(np.int16)),
        "rack": Column(site.rack_names, rack),
        "U": _positive(fabric.devices.u[device] * (rack >= 0)),
        "side": Column(SIDES, faceplate(fabric).side[port]),
        "device": Column(fabric.names, device),
        "port": Column(fabric.ports.label, port),
        "OS port": Column(fabric.ports.os_name, port),
        "module": Column([part.name for part in fabric.parts], fabric.module_parts(device, port)),
    }
    return {prefix + name if prefix else name[0].upper() + name[1:]: column for name, column in columns.items()}


def _stock(fabric: Fabric, rows: Ints) -> dict[str, Column]:
    length = fabric.cables.length[rows]
    return {
        schema.PART: Column([part.name for part in fabric.parts], fabric.cables.part[rows]),
        schema.LENGTH: numbers(length, length > 0),
    }


@once
def _rails(fabric: Fabric) -> Ints:
    return _of_all_legs(fabric, link_rails(fabric))


@once
def _planes(fabric: Fabric) -> Ints:
    return _of_all_legs(fabric, link_planes(fabric))


def _of_all_legs(fabric: Fabric, values: Ints) -> Ints:
    return shared(fabric.legs.cable, values[fabric.legs.link], len(fabric.cables), 0)


@once
def _bundle_sizes(fabric: Fabric) -> Ints:
    return np.bincount(bundles(fabric).bundle[fabric.cables.built])


def _positive(values: Ints) -> Column:
    return Column(range(1, int(values.max(initial=0)) + 1), values - 1)


def _starts(values: Ints) -> Flags:
    starts: Flags = np.diff(values, prepend=values[:1] - 1) != 0
    return starts


def _filled(sheet: Mapping[str, Column]) -> dict[str, Column]:
    """Without the columns that say nothing, such as the racks of a fabric that was imported from a capture."""
    return {heading: column for heading, column in sheet.items() if (column.rows >= 0).any()}
