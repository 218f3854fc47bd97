"""Seeded random designs that use many features at once, and random edits to them."""

import random
from dataclasses import dataclass, fields, replace

HARDWARE = """
switch S {{
  height 1U
  ports data[{cages}]: OSFP {{ speed 800G; split 2, 1, 4{blocks} }}
  ports mgmt[1]: RJ45 {{ speed 1G }}
}}
switch Big {{
  height 1U
  ports data[{cages} + 4]: OSFP {{ speed 800G; split 2, 1, 4 }}
  ports mgmt[1]: RJ45 {{ speed 1G }}
}}
switch M {{ height 1U; ports data[24]: RJ45 {{ speed 1G }}; ports uplink[2]: QSFP112 {{ speed 400G }} }}
server A {{ gpus 4; height 4U; ports nic[4]: QSFP112 {{ speed 400G; split 1, 2 }}; ports bmc[1]: RJ45 {{ speed 1G }} }}
server B {{ gpus 2; height 2U; ports nic[4]: QSFP112 {{ speed 200G; split 1, 2 }} }}
server X {{ height 1U; ports nic[4]: QSFP112 {{ speed 400G }} }}
"""


@dataclass(frozen=True)
class Plan:
    """Each field's choices are in CHOICES."""

    cages: int
    blocks: str
    pods: int
    units: int
    nodes: int
    slow_nodes: int
    rails: int
    planes: int
    tiers: int
    leaf_scope: str
    leaf_count: str
    spine_count: str
    leaf_setting: str
    core_setting: str
    media: str
    attach: str
    links: tuple
    omissions: tuple
    override: str
    trunk: str
    management: str
    hall: str

    @property
    def text(self):
        over = "a.nic, b.nic" if self.slow_nodes else "a.nic"
        spine_scope = "per pod" if self.tiers > 2 else ""
        tiers = [
            f"tier leaf{self.leaf_count}: S over {over} {self.leaf_scope} {{ {self.leaf_setting} }}",
            f"tier spine{self.spine_count}: S over leaf {spine_scope}",
            f"tier core: S over spine {{ {self.core_setting} }}",
        ]
        lines = [
            HARDWARE.format(cages=self.cages, blocks=self.blocks),
            f"unit pod[{self.pods}] {{ unit su[{self.units}] {{",
            f"  node a[{self.nodes}]: A",
            f"  node b[{self.slow_nodes}]: B" if self.slow_nodes else "",
            "} }",
            "node x[3]: X",
            "network net: ethernet {",
            f"  rails {self.rails}; planes {self.planes}; speed 400G; {self.media}",
            *tiers[: self.tiers],
            self.attach,
            *self.links,
            "}",
            f"network oob: ethernet {{ {self.management} }}" if self.management else "",
            *self.omissions,
            self.override,
            self.trunk if self.tiers > 1 else "",
            self.hall,
            # These judge the finished fabric, and would refuse most random designs.
            'allow ratio "random"; allow islands "random"; allow uneven "random"',
        ]
        return "\n".join(lines) + "\n"


def _links(pick):
    def port():
        return f"{pick.choice(['leaf', 'leaf', 'spine'])}[{pick.randint(1, 2)}].data[{pick.randint(1, 12)}]"

    choices = [
        f"link x[3].nic[1] to {port()}",
        f"link x[3].nic[2] to {port()}",
        f'link {port()} to "campus" {{ length 50m }}',
        f"link pod[1].su[1].a[1].nic[1] to {port()}",
        f"link {port()} to {port()}",
    ]
    return tuple(pick.sample(choices, pick.choice([0, 0, 0, 1, 1, 2])))


def _omissions(pick):
    choices = [
        f"omit pod[1].su[1].a[{pick.randint(1, 2)}]",
        "omit pod[1].su[2]",
        "omit pod[2]",
        f"omit net.spine[{pick.randint(1, 2)}]",
        f"omit net.leaf[1].data[{pick.randint(1, 12)}]",
        "omit pod[1].su[1].a[1].nic[2]",
        "omit x[1]",
    ]
    return tuple(pick.sample(choices, pick.choice([0, 0, 0, 1, 1, 2])))


CHOICES = {
    "cages": [6, 8, 8, 12],
    "blocks": ["", "", "", "; blocks_next 4"],
    "pods": [1, 1, 2, 3],
    "units": [1, 2, 2, 3],
    "nodes": [1, 2, 3, 4, 5, 6, 7, 9],
    "slow_nodes": [0, 0, 0, 1, 2],
    "rails": [1, 1, 2, 4],
    "planes": [1, 1, 1, 1, 2],
    "tiers": [1, 2, 2, 2, 3, 3],
    "leaf_scope": ["per su", "per su", "per su, rail", "per su, rail", "per pod", "per rack"],
    "leaf_count": ["", "", "", "", "[2]", "[4]"],
    "spine_count": ["", "", "", "[2]", "[3]", "[4]", "[5]"],
    "leaf_setting": ["", "", "", "ratio 2:1", "ratio 3:1", "uplinks 4", "peer_links 2", "first_uplink 3"],
    "core_setting": ["", "", "groups 1", "groups 2"],
    "media": ["", "media smf", "media smf", "media mmf, smf"],
    "attach": [
        "",
        "",
        "attach x[1..2].nic[1..2] to leaf",
        "attach x[1].nic[1] to leaf",
        "attach x[1..2].nic[1] to spine",
        "attach x[1..2].nic[1..2] to leaf { speed 200G }",
    ],
    "links": _links,
    "omissions": _omissions,
    "override": ["", "", "", "set net.leaf[1] { model Big }", "set net.leaf { model Big }"],
    "trunk": ["", "", "", "trunk net.spine"],
    "management": [
        "",
        "",
        "tier tor: M over a.bmc per rack",
        "tier tor: M over a.bmc per pod; attach net.leaf.mgmt to tor",
        "tier tor: M over a.bmc, net.leaf.mgmt per rack",
    ],
    "hall": ["", "hall h { rows 6; racks 8 }"],
}
_GROWTH = ["pods", "units", "nodes", "nodes"]


def _choose(pick, name):
    choices = CHOICES[name]
    return choices(pick) if callable(choices) else pick.choice(choices)


def random_plan(pick: random.Random):
    return Plan(**{field.name: _choose(pick, field.name) for field in fields(Plan)})


def edited(plan, pick):
    """One or two things are changed, and half the time one of them is the size."""
    names = pick.sample([*CHOICES, *_GROWTH * 4], pick.choice([1, 1, 2]))
    return replace(plan, **{name: _choose(pick, name) for name in names})
