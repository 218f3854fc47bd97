"""Which rows of a cable sheet are no link of today's network, and why."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache

from fabricc.diagnostics import Log, note, warning, words
from fabricc.inputs.cabling.account import NO_LINK
from fabricc.inputs.cabling.headings import ENDS
from fabricc.inputs.cabling.values import NOTHING
from fabricc.inputs.sheet import Table, heading_key

PLANNED = "planned"
RETIRED = "retired"
UNPLUGGED = "not connected"
_UNUSED = NOTHING | {"free", "reserved", "spare", "unused", "empty", "disabled", "disconnected", "down", "nc"}
_OUTSIDE = re.compile(r"\b(?:site|wan|internet|campus)\b")
# In each of these tables the first that fits wins, so `installed, now retired` is not live.
_STATES = {
    RETIRED: r"decom|retire|(?<!be )(?<!to )(?<!not )remov"
    r"|obsolete|abandon|delete|cancel|deprecat|disposed|out of service",
    PLANNED: r"plan(?!t)|propos|future|pending|order|reserv"
    r"|^to ?(?:do|(?:be )?(?:install|run|pull|connect))|not (?:yet )?(?:install|run|pull|lai)",
    UNPLUGGED: r"disconnect|unplug|unconnect|unpatch|not (?:connect|patch|in use|used)|spare|unused",
    "": r"^(?:connected|active|installed|live|patched|in.?(?:use|service)|done|complete|existing|tested|verified)"
    r"|^(?:in )?production$|^(?:en|dis)abled$"
    r"|^(?:up|down|ok|pass|passed|yes|true|used)$",
}
_TYPES = {
    "power": r"^(?:dcim\.)?(?:[ad]c )?power(?! over)|^pwr\b|\bc1[3-9]\b|\bc2[0-2]\b|\bnema\b|\biec.?60",
    "console": r"^(?:dcim\.)?console|^serial\b|rs.?232|rollover",
}
_PORTS = {
    "power": r"^(?:psu?|pwr|power|outlet|inlet)(?:[ _-]?(?:supply|port|outlet|inlet))?[ _/#-]*(?:[a-c]?\d*|\d+/\d+)$",
    "console": r"^(?:con|console|serial console|ttys?|rs.?232)(?:[ _-]?port)?[ _/#-]*\d*$",
}
_TYPE_HEADING = re.compile(r"(?<!device)(?<!node)type$|medi(?:um|a)$|category$|purpose$|function$|class$|^kind$")


def _first_that_fits(patterns: dict[str, str]) -> Callable[[str], str | None]:
    @cache
    def find(text: str) -> str | None:
        return next((name for name, pattern in patterns.items() if re.search(pattern, text[:80].casefold())), None)

    return find


def not_in_the_network(table: Table, log: Log) -> dict[int, str]:
    """Planned, retired, power and console cables, by their index in the table."""
    reasons: dict[int, str] = {}
    evidence = [(table.columns["a_port"], _PORTS), (table.columns["b_port"], _PORTS)]
    for position in range(max(map(len, table.sheet.rows[table.header - table.two_rows : table.header + 1]))):
        if position == table.columns.get("medium") or _TYPE_HEADING.search(heading_key(table.heading_at(position))):
            evidence.append((position, _TYPES))
    if "state" in table.columns:
        evidence.append((table.columns["state"], _STATES))
    for position, patterns in evidence:
        reason_for = _first_that_fits(patterns)
        for index, text in enumerate(table.texts_at(position)):
            if reason := reason_for(text):
                reasons.setdefault(index, reason)
    if reasons:
        counts = words.listed(f"{count:,} {reason}" for reason, count in Counter(reasons.values()).items())
        message = f"{words.subject(len(reasons), 'row', 'are')} set apart: {counts}"
        log.add(note("sheet", message, table[min(reasons)].cell("a_device").span))
    return reasons


def report_struck_through(table: Table, set_apart: dict[int, str], log: Log) -> None:
    """Some sites strike out a cable that is gone, and others one that has been pulled, so it is only said."""
    struck = table.sheet.struck_through
    if not struck:
        return
    rows = [
        index
        for index, row in enumerate(table.rows)
        if index not in set_apart and any((row, table.columns[end]) in struck for end in ENDS)
    ]
    if rows:
        message = f"{words.subject(len(rows), 'row', 'are')} taken for live, though struck through"
        examples = [f"row {table.rows[index] + 1}" for index in rows[: words.EXAMPLES]]
        way_out = "if such a cable is gone, delete its row or write `retired` in a `Status` column"
        log.add(warning("sheet", message, table[rows[0]].cell("a_device").span, examples=examples, help=way_out))


def report_unknown_states(table: Table, set_apart: dict[int, str], log: Log) -> None:
    reason_for = _first_that_fits(_STATES)
    states = table.column("state")
    unknown = {state for state in set(states) if reason_for(state) is None and state.casefold() not in NOTHING}
    rows = [index for index, state in enumerate(states) if state in unknown and index not in set_apart]
    if rows:
        named = words.listed(dict.fromkeys(f"`{states[index][:30]}`" for index in rows), "or", most=4)
        message = f"{words.subject(len(rows), 'row', 'are')} taken for live, though the status is {named}"
        way_out = "write `planned` or `retired` for a cable that is not there"
        log.add(warning("sheet", message, table[rows[0]].cell("state").span, help=way_out))


def without_two_ends(table: Table, set_apart: dict[int, str], log: Log) -> dict[int, str]:
    """A port that nothing is plugged into, a section title, a total."""
    reasons = {}
    unexplained = []
    if all(NOTHING.isdisjoint(table.column(name)) for name in ENDS):
        return {}
    for index, (a, a_port, b, b_port) in enumerate(zip(*map(table.column, ENDS), strict=True)):
        if NOTHING.isdisjoint((a, a_port, b, b_port)) or index in set_apart:
            continue
        ends = [(a.casefold(), a_port.casefold()), (b.casefold(), b_port.casefold())]
        portless = [device for device, port in ends if port in NOTHING]
        has_an_end = any(device and port for device, port in ends)
        if any(device in _UNUSED for device in portless):
            is_marked = any(portless) or table[index]["state"].casefold() in _UNUSED - NOTHING
            reasons[index] = NO_LINK if not has_an_end else "unused port" if is_marked else "one end only"
            if has_an_end and not is_marked:
                unexplained.append(table[index])
        elif any(_OUTSIDE.search(device) for device in portless):
            reasons[index] = "leaves the site, to no port"
    if unexplained:
        message = f"{words.count(len(unexplained), 'row')} with only one end left out"
        cells = [row.cell("a_device" if row["b_device"] else "b_device") for row in unexplained[: words.EXAMPLES]]
        examples = [f"cell {cell.address} is empty" for cell in cells]
        log.add(warning("sheet", message, cells[0].span, examples=examples, help="fill in any that is cabled"))
    return reasons
