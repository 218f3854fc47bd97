"""Small designs for the tests of topology files, and a way to build them."""

from pathlib import Path

from helpers import read_csv, run

HARDWARE = """
switch Sw8 { ports data[8]: QSFP56 { speed 200G; os_name "swp{cage}" } }
switch Sw16 { ports data[16]: QSFP56 { speed 200G; os_name "swp{cage}" } }
server Box { gpus 2; ports nic[2]: QSFP56 { speed 200G; os_name "net{port}"; rdma_name "mlx5_3", "mlx5_10" } }
server Manager { ports ib[1]: QSFP56 { speed 200G; os_name "ib0"; rdma_name "mlx5_0" } }
"""


def build(design, folder, formats, **params):
    """Runs `fabricc build` on a design's text or path, into `folder / "out"`."""
    if not isinstance(design, Path):
        folder.mkdir(parents=True, exist_ok=True)
        text, design = design, folder / "design.fab"
        design.write_text(text, "utf-8")
    defines = (word for name, value in params.items() for word in ("-D", f"{name}={value}"))
    return run("build", design, "-o", folder / "out", "--emit", formats, *defines)


def written(design, folder, formats, **params):
    done = build(design, folder, formats, **params)
    assert done.status == 0, done.err
    return folder / "out"


def pairs(quadruples):
    """Links with no direction."""
    found = [frozenset({(a, str(p)), (b, str(q))}) for a, p, b, q in quadruples]
    assert len(set(found)) == len(found), "a link is listed twice"
    return set(found)


def planned(out, spell, network=None):
    """The links of links.csv, but those to the outside. `spell(row, side, is_switch)` gives an end's name and port."""
    kinds = {row["device"]: row["kind"] for row in read_csv(out / "devices.csv")}
    return pairs(
        [word for side in "ab" for word in spell(row, side, kinds[row[f"{side}_device"]] == "switch")]
        for row in read_csv(out / "links.csv")
        if kinds[row["b_device"]] != "external" and network in (None, row["network"])
    )


def by_number(row, side, is_switch):
    """An end as InfiniBand knows it, worked out from the faceplate: the ports of a twin-port cage n are 2n - 1 and 2n."""
    if not is_switch:
        adapter = row["a_rdma"] or f"mlx5_{int(row['a_port'][-1]) - 1}"
        return f"{row['a_device']} {adapter}", 1
    cage, _, lane = row[f"{side}_port"].partition("/")
    return row[f"{side}_device"], 2 * (int(cage) - 1) + int(lane) if lane else cage


def bare(description):
    """`leaf1` of `MF0;leaf1:MQM9700/U1`."""
    return description.removeprefix("MF0;").partition(":")[0]


# Each is a way in which a fabric can be other than a plain tree.
SHAPES = {
    "two tiers": """unit su[2] { node dgx[4]: DGX_H100 }
        network compute: infiniband {
          rails 8; tier leaf: QM9700 over dgx.compute per su, rail { uplinks 4 }; tier spine[2]: QM9700 over leaf
        }""",
    "three tiers": HARDWARE
    + """unit pod[2] { unit su[4] { node gpu[4]: Box } }
        network compute: infiniband {
          rails 2
          tier leaf: Sw8 over gpu.nic per su, rail
          tier spine: Sw8 over leaf per pod, rail
          tier core: Sw16 over spine
        }""",
    "islands": HARDWARE
    + """unit su[3] { node gpu[4]: Box }
        network compute: infiniband {
          rails 2; tier leaf: Sw8 over gpu.nic per su, rail; tier spine: Sw16 over leaf per rail
        }""",
    "planes": HARDWARE
    + """server Split { gpus 1; ports nic[1]: QSFP112 {
          speed 400G; split 1, 2; when_split 2 { os_name "p{lane}"; rdma_name "mlx5_{lane + 3}" }
        } }
        unit su[2] { node gpu[4]: Split }
        network compute: infiniband {
          planes 2; tier leaf: Sw8 over gpu.nic per su, plane; tier spine: Sw8 over leaf per plane
        }""",
    "exceptions": HARDWARE
    + """unit su[3] { node gpu[4]: Box }
        node ufm: Manager
        omit su[2].gpu[3]
        network compute: infiniband {
          rails 2
          tier leaf: Sw16 over gpu.nic per su, rail { uplinks 4; peer_links 2 }
          tier spine[2]: Sw16 over leaf
          attach ufm.ib to leaf
          link spine[1].data[16] to "the old cluster" { length 30m }
        }""",
    "panels": (Path(__file__).parent / "formats/netbox/panels.fab")
    .read_text()
    .replace("ports nic[2]: QSFP112 { speed 400G", 'ports nic[2]: QSFP112 { speed 400G; rdma_name "mlx5_{port}"'),
}
