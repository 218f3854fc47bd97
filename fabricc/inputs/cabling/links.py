"""The rows of a cable sheet, to wires."""

from collections import defaultdict
from functools import cache

from fabricc.diagnostics import Fault, Log, error, limits, words
from fabricc.inputs.cabling import values
from fabricc.inputs.cabling.account import Account
from fabricc.inputs.cabling.headings import ENDS
from fabricc.inputs.cabling.port_lists import PortLists, may_list
from fabricc.inputs.cabling.records import Cord, Equipment, Wire
from fabricc.inputs.cabling.set_apart import not_in_the_network, report_unknown_states, without_two_ends
from fabricc.inputs.cabling.site_columns import read_remarks
from fabricc.inputs.cabling.values import Reader
from fabricc.inputs.sheet import Row, Table
from fabricc.inputs.sheet.quantities import RackUnit

# How the headers of the tables that fabricc writes begin. Each row there is one link, with one port at each end.
_OWN_HEADERS = (["network", "cable", "rail", "plane"], ["cable", "network", "medium", "part"], ["cable", "leg"])


def read_links(table: Table, account: Account, log: Log, own_workbook: bool = False) -> list[Wire]:
    """A row with a bad cell is kept if its ends can be read, so that its other faults are found in the same run."""
    header = table.sheet.rows[table.header]
    is_own = own_workbook or any(header[: len(start)] == start for start in _OWN_HEADERS)
    account.is_typed = not is_own
    set_apart = {} if is_own else not_in_the_network(table, log)
    set_apart |= without_two_ends(table, set_apart, log)
    account.set_apart |= {table.rows[index]: reason for index, reason in set_apart.items()}
    reader = Reader(table, log)
    reader.skipped = set(set_apart)
    has_trays = _trays_tell_ports_apart(table)
    ends = (*_end(reader, "a", has_trays), *_end(reader, "b", has_trays))
    reader.column("state", values.text, "")  # for its error values
    report_unknown_states(table, set_apart, log)
    columns = (
        *ends,
        reader.column("gbps", values.speed, 0.0),
        reader.labels("network"),
        reader.column("protocol", values.protocol, _hinted_protocol(table)),
        *(_from_one(reader.column(name, values.index, 0)) for name in ("rail", "plane")),
        reader.labels("cable"),
        _cords(reader),
        [table] * len(table),
        table.rows,
        read_remarks(table, _read_whole(table, has_trays), account, own_workbook),
        [False] * len(table),
    )
    left_out = reader.skipped | reader.unnamed
    wires = {index: Wire._make(row) for index, row in enumerate(zip(*columns, strict=True)) if index not in left_out}
    links = list(wires.values()) if is_own else _one_for_each_port(wires, reader, account)
    if len(reader.bad) > values.MOST_ERRORS:
        more = words.count(len(reader.bad) - values.MOST_ERRORS, "more row")
        log.add(error("sheet", f"{more} of {table.sheet.source.name} cannot be read either"))
    return links


def _hinted_protocol(table: Table) -> str:
    first = table.sheet.rows[table.rows[0]] if table.rows else []
    devices = (table.columns["a_device"], table.columns["b_device"])
    others = [cell for position, cell in enumerate(first) if position not in devices]
    return "infiniband" if "network" not in table.columns and any(map(values.INFINIBAND.search, others)) else ""


def _trays_tell_ports_apart(table: Table) -> bool:
    """A `Tray` may be part of a device or lie overhead. It is part of one if a port's name is used in two trays."""
    trays: dict[tuple[str, str], set[str]] = defaultdict(set)
    for side in "ab":
        if f"{side}_tray" in table.columns:
            columns = (table.column(f"{side}_{name}") for name in ("device", "port", "tray"))
            for device, port, tray in zip(*columns, strict=True):
                trays[device, port] |= {tray} - {""}
    return any(len(found) > 1 for found in trays.values())


def _read_whole(table: Table, has_trays: bool) -> set[int]:
    """The columns of which the wires keep all. `OM4` is read as `mmf`, so that column is carried as well."""
    in_part = {"state"} if has_trays else {"state", "a_tray", "b_tray"}
    for name, kept in (("medium", values.MEDIA), ("protocol", ("infiniband", "ethernet"))):
        if not {text.casefold() for text in set(table.column(name))} <= {"", *kept}:
            in_part.add(name)
    return {position for name, position in table.columns.items() if name not in in_part} | set(table.unit_columns)


def _end(reader: Reader, side: str, has_trays: bool) -> tuple[list[Equipment], list[str]]:
    names = reader.labels(f"{side}_device", required=True)
    ports = values.whole_numbers(reader.labels(f"{side}_port", required=True))
    for holder in ("slot", "tray") if has_trays else ("slot",):
        if f"{side}_{holder}" in reader.table.columns:
            holders = values.whole_numbers(reader.labels(f"{side}_{holder}"))
            ports = [f"{its}/{port}" if its else port for its, port in zip(holders, ports, strict=True)]
    about = [reader.labels(f"{side}_{name}") for name in ("role", "model", "hall", "rack")]
    places = reader.column(f"{side}_u", values.rack_unit, RackUnit())

    @cache
    def record(name: str, role: str, model: str, hall: str, rack: str, place: RackUnit) -> Equipment:
        return Equipment(name, "", role, model, hall, rack, place.u, side=place.side)

    return list(map(record, names, *about, places)), ports


def _from_one(numbers: list[int]) -> list[int]:
    """`values.index` gives one more than was written, so that a sheet may count from 0 or from 1."""
    return numbers if 1 in numbers else [max(number - 1, 0) for number in numbers]


def _cords(reader: Reader) -> list[Cord]:
    ordered, measured, routes = (reader.column(name, Row.metres, 0.0) for name in ("length", "actual", "route"))
    sources = reader.column("length_source", values.text, "")
    return list(
        map(
            cache(Cord),
            reader.column("medium", values.medium, ""),
            reader.column("part", values.text, ""),
            [stated or actual for stated, actual in zip(ordered, measured, strict=True)],
            [actual or route for actual, route in zip(measured, routes, strict=True)],
            ["surveyed" if actual else source for actual, source in zip(measured, sources, strict=True)],
            *(reader.column(name, values.text, "") for name in ("a_module", "b_module")),
        )
    )


def _one_for_each_port(wires: dict[int, Wire], reader: Reader, account: Account) -> list[Wire]:
    """`wires` are by their index in the table."""
    table = reader.table
    listing = set(filter(may_list, {port for wire in wires.values() for port in (wire.a_port, wire.b_port)}))
    if not listing:
        return list(wires.values())
    ends = (end for wire in wires.values() for end in ((wire.a.name, wire.a_port), (wire.b.name, wire.b_port)))
    lists = PortLists({end for end in ends if end[1] in listing})
    links = []
    for index, wire in wires.items():
        try:
            found = lists.links(wire, table[index]) if wire.a_port in listing or wire.b_port in listing else [wire]
        except Fault as fault:
            reader.refuse(index, fault)
            continue
        links += found
        account.from_lists += len(found) - 1
        if account.from_lists > limits.LINKS // 10:
            problem = f"lists of ports give more than the limit of {limits.LINKS // 10:,} links"
            raise Fault(table[index].cell(ENDS[1]).error(problem, code="limit"))
    return links
