"""Random fabrics, written as people write sheets, come back exactly."""

import csv
import random
import re
from fractions import Fraction
from typing import NamedTuple

import openpyxl
import pytest
from helpers import read_csv, run

SIDES = [("A", "B"), ("A", "Z"), ("From", "To"), ("Source", "Destination"), ("Local", "Remote"), ("Src", "Dst")]
WORDS = {
    "device": ["Device", "Hostname", "Node"],
    "port": ["Port", "Interface"],
    "rack": ["Rack", "Cabinet"],
    "u": ["U", "RU"],
    "serial": ["Serial"],
}


class End(NamedTuple):
    device: str
    port: str
    rack: str
    u: int
    serial: str


class Link(NamedTuple):
    cable: str
    a: End
    b: End
    inches: int
    gbps: int
    colour: str


def random_fabric(chance):
    leaves = chance.randint(1, 4)
    pairs = [(f"gpu{node}", f"leaf{chance.randrange(leaves)}") for node in range(chance.randint(2, 9)) for _ in "ab"]
    pairs += [(f"leaf{leaf}", f"spine{spine}") for leaf in range(leaves) for spine in range(2)]
    places, used = {}, {}

    def end(device):
        used[device] = used.get(device, 0) + 1
        port = f"eth{used[device]}" if "gpu" in device else f"swp{used[device]}"
        place = places.setdefault(device, (f"R{chance.randrange(4)}", chance.randint(1, 48)))
        return End(device, port, *place, f"{chance.randrange(10**5):07}")

    return [
        Link(f"W{n}", end(a), end(b), chance.randint(12, 4000), chance.choice([100, 200, 400]), chance.choice("RGé"))
        for n, (a, b) in enumerate(pairs)
    ]


def spelt_length(chance, inches, unit):
    """The text, and its unit if it is a bare number."""
    feet, rest = divmod(inches, 12)
    millimetres = f"{inches * 25.4:,.1f}"
    whole = [f"{feet}'{rest}\"", f"{feet}' {rest}", f"{feet} ft {rest} in", f"{feet}’-{rest}”", f"{inches}in"]
    whole += [f"{millimetres} mm", millimetres.replace(",", " ").replace(".", ",") + "mm"]
    if chance.random() < 0.5:
        return chance.choice(whole), ""
    unit = unit or chance.choice(["in", "cm", "m"])
    bare = {"in": inches, "cm": f"{inches * 2.54:.2f}", "m": f"{inches * 0.0254:.4f}"}[unit]
    return chance.choice([bare, str(bare).replace(".", ",")]), unit


def as_table(chance, links):
    """The rows, and how many of them repeat a link or are none."""
    sides = chance.choice(SIDES)
    form = chance.choice(["{side} {word}", "{word} {side}", "{side}_{word}", "{side}-{word}"])
    case = chance.choice([str, str.upper, str.lower])
    unit = chance.choice(["", "in", "cm", "m"])
    header = {"cable": chance.choice(["Cable ID", "Label"]), "speed": "Speed", "colour": "Colour", "state": "Status"}
    header["length"] = (
        chance.choice(["Length ({})", "Cable length [{}]", "Length in {}"]).format(unit) if unit else "Length"
    )
    if not unit:
        header["unit"] = chance.choice(["Length unit", "Unit", "UoM"])
    for field, choices in WORDS.items():
        word = chance.choice(choices)
        header |= {(end, field): form.format(side=side, word=word) for end, side in zip("ab", sides, strict=True)}
    order = chance.sample(list(header), len(header))

    def row(link, state):
        cells = {"cable": link.cable, "colour": link.colour, "state": state}
        cells["length"], cells["unit"] = spelt_length(chance, link.inches, unit)
        generation = {100: "EDR", 200: "HDR", 400: "NDR"}[link.gbps]
        cells["speed"] = chance.choice([link.gbps, f"{link.gbps}GbE", f"{link.gbps},000", f"4x {generation}"])
        for name, end in zip("ab", chance.sample([link.a, link.b], 2), strict=True):
            cells |= {(name, field): value for field, value in end._asdict().items()}
            cells[name, "u"] = chance.choice([end.u, f"U{end.u:02}", f"RU {end.u}-{end.u + 1}", f"{end.u}.0"])
        return [cells[key] for key in order]

    again = chance.sample(links, chance.randrange(4))
    gone = [
        row(link._replace(cable="X"), chance.choice(["Planned", "removed"])) for link in links[: chance.randrange(3)]
    ]
    body = [row(link, "connected") for link in links + again] + gone
    chance.shuffle(body)
    titles = [["Hall 2"], []] * chance.randrange(2)
    return [*titles, [case(header[key]) for key in order], *body], len(again), len(gone) + len(titles) // 2


def saved(chance, table, folder, kind):
    path = folder / f"site.{kind}"
    if kind == "csv":
        with path.open("w", newline="", encoding=chance.choice(["utf-8", "utf-8-sig", "utf-16"])) as file:
            csv.writer(file, delimiter=chance.choice(",;\t")).writerows(table)
        return path
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("seed", range(20))
def test_a_random_sheet_comes_back_exactly(tmp_path, seed, kind):
    chance = random.Random(f"{seed} {kind}")
    links = random_fabric(chance)
    table, merged, apart = as_table(chance, links)
    done = run("import", saved(chance, table, tmp_path, kind), "-o", tmp_path / "site")
    assert done.status == 0, done.err
    counts = re.search(r"(\d+) rows read = (\d+) links \+ (\d+) merged \+ (\d+) set apart", done.out).groups()
    assert list(map(int, counts)) == [sum(map(any, table)) - 1, len(links), merged, apart]
    devices = {row["device"]: row for row in read_csv(tmp_path / "site" / "devices.csv")}

    def end(row, side):
        device = devices[row[f"{side}_device"]]
        return End(device["device"], row[f"{side}_port"], device["rack"], int(device["u"]), row[f"site:{side} serial"])

    back = []
    for row in read_csv(tmp_path / "site" / "links.csv"):
        row = {name.lower(): text for name, text in row.items()}
        inches = Fraction(row["length_m"]) / Fraction("0.0254")
        ends = sorted([end(row, "a"), end(row, "b")])
        back.append(Link(row["cable"], *ends, inches, int(row["gbps"]), row["site:colour"]))
    assert sorted(back) == sorted(links)
