"""Seeded random designs that differ in what bears on cables and optics, and edits to them."""

from dataclasses import dataclass, replace

HARDWARE = """
switch Small { vendor "NVIDIA"; ports data[16]: OSFP { speed 800G; split 2, 1, 4 } }
switch Other: Small { vendor "Acme" }
server Twin { ports nic[1]: OSFP_FLAT { speed 800G; split 2 } }
server Single { ports nic[2]: QSFP112 { speed 400G } }
server Flat { ports nic[2]: OSFP_FLAT { speed 400G } }
server Slow { ports nic[2]: QSFP112 { speed 200G } }
"""
_LIGHT = "lane_speed 100G; speed"
DEFINITIONS = (
    f'optic A {{ part "X-2DR4"; fits OSFP; medium smf; {_LIGHT} 800G; connectors 2; reach 500m }}',
    f'optic B {{ part "X-DR4"; fits QSFP112; medium smf; {_LIGHT} 400G; reach 500m }}',
    f'optic C {{ part "X-2SR4"; fits OSFP; medium mmf; {_LIGHT} 800G; connectors 2; reach 50m }}',
    f'optic D {{ part "X-SR8"; fits OSFP; medium mmf; {_LIGHT} 800G; reach 50m; connector "MPO-16" }}',
    'cable E { part "X-OS2"; medium smf; lengths 4m, 12m, 40m, 120m }',
    'cable F { part "X-OM4"; medium mmf; lengths 6m, 18m, 45m }',
    'cable G { part "X-AOC"; medium aoc; head OSFP; tail OSFP; speed 800G; lengths 5m, 30m }',
    'cable H { part "X-DAC"; medium dac; head OSFP; tail QSFP112; legs 2; speed 800G; lengths 1m, 3m }',
)
PRICES = """
optic MMA4Z00_NS {{ price {0} }}; optic MMA1Z00_NS400 {{ price 300 }}; optic MMA4Z00_NS_FLT {{ price 500 }}
cable MFP7E10 {{ price 20; price_per_metre 2 }}; cable MCP4Y10 {{ price 900 }}; cable MCA4J80 {{ price 700 }}
generic MMF_100 {{ price 10; optic_price 350 }}; generic SMF_500M {{ price 10; optic_price {0} }}
"""
CHOICES = {
    "nodes": range(1, 12),
    "server": ("Twin", "Single", "Flat", "Slow"),
    "leaf": ("Small", "Small", "Other"),
    "spine": ("Small", "Small", "Other"),
    "swapped": ("", "", "set leaf[1] { model Other }", "set spine[2] { model Other }"),
    "media": ("", "", "mmf, smf", "smf", "smf, mmf", "dac, acc, smf", "aoc, smf", "mmf"),
    "stock": ("", "", "", "stock 3m, 10m, 30m, 100m, 300m", "stock 2m, 12m, 50m { media mmf }", "stock 5m, 200m"),
    "margin": ("", "", "reach_margin 15%"),
    "trunk": (
        "",
        "",
        "",
        "trunk spine",
        "trunk leaf, spine { connectors 3 }",
        "trunk spine { polarity a; cords a, b }",
    ),
    "price": (0, 0, 100, 600),
    "leaf_row": (1, 1, 2, 9),
    "spine_row": (1, 1, 3, 8, 14, 38),
    "omit": ("", "", "", "omit n[1]"),
}


@dataclass(frozen=True)
class Plan:
    """One of each of `CHOICES`, and some `DEFINITIONS`."""

    chosen: dict
    defined: frozenset

    def changed(self, **chosen):
        return replace(self, chosen=self.chosen | chosen)

    def edited(self, pick):
        """Another plan, and the name of what was edited."""
        what = pick.choice([*CHOICES, "nodes", "defined", "defined", "defined"])
        if what == "defined":
            return replace(self, defined=self.defined ^ {pick.choice(DEFINITIONS)}), what
        return self.changed(**{what: pick.choice([c for c in CHOICES[what] if c != self.chosen[what]])}), what

    @property
    def text(self):
        media, price = self.chosen["media"], self.chosen["price"]
        design = """
            node n[{nodes}]: {server}
            hall a {{ rows 40; racks 3 }}
            place n in a.row[1] {{ per_rack 4 }}
            place leaf in a.row[{leaf_row}].rack[1]
            place spine in a.row[{spine_row}].rack[1]
            network net: ethernet {{
              speed 400G; MEDIA
              tier leaf[2]: {leaf} over n.nic {{ uplinks 12 }}
              tier spine[2]: {spine} over leaf
            }}
            {swapped}\n{stock}\n{margin}\n{trunk}\n{omit}
        """.format(**self.chosen).replace("MEDIA", media and f"media {media}")
        return "\n".join([HARDWARE, *sorted(self.defined), PRICES.format(price) if price else "", design])


def random_plan(pick):
    chosen = {what: pick.choice(choices) for what, choices in CHOICES.items()}
    return Plan(chosen, frozenset(each for each in DEFINITIONS if pick.random() < 0.2))
