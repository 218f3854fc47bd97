"""Cable sheets and device lists, to records."""

from collections.abc import Mapping
from functools import cache

from fabricc.diagnostics import Fault, Log, error, limits, warning, words
from fabricc.inputs.cabling import values
from fabricc.inputs.cabling.headings import ENDS, cable_table, nearest_header
from fabricc.inputs.cabling.records import Cabling, Cord, Equipment, Wire
from fabricc.inputs.cabling.values import NOTHING, Reader
from fabricc.inputs.sheet import Column, Row, Sheet, Table, find_table

DEVICE_COLUMNS = (
    Column("device", "device name", "node name", "hostname", "name"),
    Column("kind", "node type", required=False),
    Column("role", "device role", required=False),
    Column("model", "node model", "device type", "hwsku", required=False),
    Column("u", "unit", "ru", "position", required=False),
    *(Column(name, required=False) for name in ("network", "hall", "rack", "chassis", "guid", "x_m", "y_m")),
)
_UNUSED = NOTHING | {"free", "reserved", "spare", "unused", "empty", "disabled", "disconnected", "down", "nc"}


def read_cabling(sheets: list[Sheet], name: str, mapped: Mapping[str, str], log: Log) -> Cabling:
    """The links of every sheet that lists links, and the devices of every sheet that lists devices."""
    cabling, unread = Cabling(), []
    for sheet in sheets:
        if (table := cable_table(sheet, mapped)) is not None:
            cabling.wires += read_links(table, log)
        elif (table := _device_table(sheet)) is not None:
            cabling.devices += read_devices(table, log)
        else:
            unread.append(sheet)
    headers = {sheet: nearest_header(sheet) for sheet in unread if any(map(any, sheet.rows))}
    if len(unread) == len(sheets):
        if not headers:
            raise Fault(error("sheet", f"{name} is empty"))
        raise no_header(min(headers, key=lambda sheet: len(headers[sheet][1])), mapped)
    for sheet, (row, lacking) in headers.items():
        if len(lacking) == 1:
            message = f"sheet `{sheet.name}` is left out, since it has no column for `{lacking[0]}`"
            log.add(warning("sheet", message, sheet.span(row, 0), help="if it lists links, head it as the others"))
    return cabling


def no_header(sheet: Sheet, mapped: Mapping[str, str]) -> Fault:
    if not any(map(any, sheet.rows)):
        return Fault(error("sheet", f"{sheet.source.name} is empty"))
    row, lacking = nearest_header(sheet)
    lacking = [name for name in lacking if name not in mapped]
    if lacking:
        problem = f"no heading says which column is {words.listed((f'`{name}`' for name in lacking), 'or')}"
    else:
        problem = f"no row has the headings {words.listed(f'`{heading}`' for heading in mapped.values())}"
    headings = words.listed(f"`{cell[:30]}`" for cell in sheet.rows[row] if cell)
    example = f"--column {(lacking or list(mapped))[0]}=C"
    way_out = f"give `fabricc import` its heading or letter, as in `{example}`; this row has {headings}"
    return Fault(sheet.cell(row, 0).error(problem, way_out))


def _device_table(sheet: Sheet) -> Table | None:
    if any("port" in name for name in set(ENDS) - set(nearest_header(sheet)[1])):
        return None
    table = find_table(sheet, DEVICE_COLUMNS)
    return table if table is not None and {"kind", "role", "model", "rack"} & table.columns.keys() else None


def read_devices(table: Table, log: Log) -> list[Equipment]:
    _refuse_past(table, limits.DEVICES, "device")
    reader = Reader(table, log)
    columns = (
        reader.labels("device", required=True),
        *(reader.labels(name) for name in ("kind", "role", "model", "hall", "rack")),
        reader.column("u", values.height, 0),
        *(reader.labels(name) for name in ("network", "chassis", "guid")),
        *(reader.column(name, values.coordinate, None) for name in ("x_m", "y_m")),
    )
    return [device for device in map(Equipment._make, zip(*columns, strict=True)) if device.name]


def read_links(table: Table, log: Log) -> list[Wire]:
    _refuse_past(table, limits.LINKS, "link")
    reader = Reader(table, log)
    reader.skipped = _one_ended(table, log)
    first = table.sheet.rows[table.rows[0]] if table.rows else []
    remarks = [
        cell for at, cell in enumerate(first) if at not in (table.columns["a_device"], table.columns["b_device"])
    ]
    hinted = "infiniband" if "network" not in table.columns and any(map(values.INFINIBAND.search, remarks)) else ""
    columns = (
        *_end(reader, "a"),
        *_end(reader, "b"),
        reader.column("gbps", values.speed, 0.0),
        reader.labels("network"),
        reader.column("protocol", values.protocol, hinted),
        *(_from_one(reader.column(name, values.index, 0)) for name in ("rail", "plane")),
        reader.labels("cable"),
        _cords(reader),
        [table] * len(table),
        table.rows,
    )
    if len(reader.bad) > values.MOST_ERRORS:
        more = words.count(len(reader.bad) - values.MOST_ERRORS, "more row")
        log.add(error("sheet", f"{more} of {table.sheet.source.name} cannot be read either"))
    left_out = reader.bad | reader.skipped
    return [Wire._make(row) for index, row in enumerate(zip(*columns, strict=True)) if index not in left_out]


def _refuse_past(table: Table, most: int, noun: str) -> None:
    if len(table) > most:
        message = f"{table.sheet.source.name} lists {words.count(len(table), noun)}, and the limit is {most:,}"
        raise Fault(error("limit", message, table.sheet.span(table.header, 0)))


def _one_ended(table: Table, log: Log) -> set[int]:
    """Rows that are no link: a port that nothing is plugged into, a section title, a total."""
    skipped, unexplained = set(), []
    for index, (a, a_port, b, b_port) in enumerate(zip(*map(table.column, ENDS), strict=True)):
        if a and a_port and b and b_port and b not in NOTHING and a not in NOTHING:
            continue
        ends = [(device.casefold(), port.casefold()) for device, port in ((a, a_port), (b, b_port))]
        if any(device in _UNUSED and port in NOTHING for device, port in ends):
            skipped.add(index)
            said = table[index]["state"].casefold() in _UNUSED - NOTHING or any(d and p in NOTHING for d, p in ends)
            if any(device and port for device, port in ends) and not said:
                unexplained.append(table[index])
    if unexplained:
        message = f"{words.count(len(unexplained), 'row')} with only one end left out"
        cells = [row.cell("a_device" if row["b_device"] else "b_device") for row in unexplained[: words.EXAMPLES]]
        examples = [f"cell {cell.address} is empty" for cell in cells]
        log.add(warning("sheet", message, cells[0].span, examples=examples, help="fill in any that is cabled"))
    return skipped


def _end(reader: Reader, side: str) -> tuple[list[Equipment], list[str]]:
    names = reader.labels(f"{side}_device", required=True)
    ports = values.whole_numbers(reader.labels(f"{side}_port", required=True))
    if f"{side}_slot" in reader.table.columns:
        slots = reader.labels(f"{side}_slot")
        ports = [f"{slot}/{port}" if slot else port for slot, port in zip(slots, ports, strict=True)]
    about = [reader.labels(f"{side}_{name}") for name in ("role", "model", "hall", "rack")]
    heights = reader.column(f"{side}_u", values.height, 0)
    return list(map(cache(Equipment), names, [""] * len(names), *about, heights)), ports


def _from_one(numbers: list[int]) -> list[int]:
    """`values.index` gives one more than was written, so that a sheet may count from 0 or from 1."""
    return numbers if 1 in numbers else [max(number - 1, 0) for number in numbers]


def _cords(reader: Reader) -> list[Cord]:
    ordered = reader.column("length", Row.metres, 0.0)
    measured, routes = (reader.column(name, Row.metres, 0.0) for name in ("actual", "route"))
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
