"""Seeded random designs on small made-up switches, so that networkx can check them by brute force."""

import random


def random_design(seed):
    """Covers one to four tiers, rails, planes, ratios, stated counts, mixed node types and several leaf tiers."""
    pick = random.Random(seed)
    cages, rails, planes = pick.choice([4, 6, 8]), pick.choice([1, 1, 2, 4]), pick.choice([1, 1, 1, 2])
    depth, mixed, second_leaves = pick.choice([1, 2, 2, 3, 3, 4]), pick.random() < 0.4, pick.random() < 0.3
    split = pick.choice(["2, 1, 4", "1, 2, 4"])

    def settings(*, top=False, groups=False):
        chosen = []
        if not top and pick.random() < 0.3:
            chosen.append(f"ratio {pick.choice(['2:1', '3:1', '3:2'])}")
        if not top and pick.random() < 0.15:
            chosen.append(f"uplinks {pick.randint(2, 5)}")
        if groups and pick.random() < 0.2:
            chosen.append(f"groups {pick.choice([1, 2])}")
        return "{ " + "; ".join(chosen) + " }"

    def count():
        return f"[{pick.randint(1, 8)}]" if pick.random() < 0.2 else ""

    def per(*units):
        scope = [*units, *streams]
        return f"per {', '.join(scope)}" if scope else ""

    def narrow_streams():
        streams[:] = [word for word in streams if pick.random() < 0.6]

    streams = [word for word in ("rail", "plane") if pick.random() < 0.7]
    over = "a.nic, b.nic" if mixed else "a.nic"
    tiers = [f"tier t1{count()}: S over {over} {per('su')} {settings(top=depth == 1)}"]
    if second_leaves and depth > 1:
        tiers.append(f"tier other: S over c.nic {per('pod')} {settings()}")
    for level, units in enumerate([["pod"], ["zone"], []][: depth - 1], 2):
        narrow_streams()
        top = level == depth
        below = f"t{level - 1}" + (", other" if level == 2 and second_leaves else "")
        scope = per(*([] if top else units))
        tiers.append(f"tier t{level}{count()}: S over {below} {scope} {settings(top=top, groups=level > 2)}")
    return f"""
        switch S {{ ports data[{cages}]: OSFP {{ speed 800G; split {split} }} }}
        server A {{ gpus 4; ports nic[4]: QSFP112 {{ speed 400G; split 1, 2 }} }}
        server B {{ gpus 2; ports nic[{pick.choice([2, 4])}]: QSFP112 {{ speed {pick.choice([200, 400])}G; split 1, 2 }} }}
        unit zone[{pick.randint(1, 2) if depth > 3 else 1}] {{
          unit pod[{pick.randint(1, 3) if depth > 2 else 1}] {{
            unit su[{pick.randint(1, 3)}] {{
              node a[{pick.randint(1, 4)}]: A
              {f"node b[{pick.randint(1, 2)}]: B" if mixed else ""}
            }}
            {"node c[2]: B" if second_leaves and depth > 1 else ""}
          }}
        }}
        network n: ethernet {{
          rails {rails}; planes {planes}; speed 400G
          {"; ".join(tiers)}
        }}
    """
