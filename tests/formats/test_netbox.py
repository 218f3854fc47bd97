"""NetBox's files, parsed back. netbox/prove.py takes the same designs through the real thing."""

from collections import defaultdict
from pathlib import Path

import pytest
import yaml
from helpers import read_csv, run
from topology_files import SHAPES, build, pairs, written

from fabricc.backends import netbox

SPLITTERS = Path(__file__).parent / "netbox/splitters.fab"


def table(out, kind):
    return [row for path in sorted(out.glob(f"netbox/[0-9]*[0-9]-{kind}.csv")) for row in read_csv(path)]


def traced(out):
    """The links by faceplate label. Every name that a row refers to must exist, and no port may take two cables."""
    types = {t["model"]: t["interfaces"] for t in yaml.safe_load_all((out / "netbox/05-device-types.yaml").read_text())}
    listed = [port | {"device": row["name"]} for row in table(out, "devices") for port in types[row["device_type"]]]
    listed += table(out, "interfaces")
    labels = {(row["device"], row["name"]): row["label"] for row in listed}
    assert len(labels) == len(listed)
    parts = defaultdict(dict)
    for row in listed + table(out, "front-ports"):
        if parent := row.get("parent") or row.get("rear_port"):
            parts[row["device"], parent][int(row.get("channel_id") or row["rear_port_position"])] = (
                row["device"],
                row["name"],
            )
    peers = defaultdict(list)
    for row in table(out, "cables"):
        sides = [list(zip(*(row[f"side_{s}_{c}"].split(",") for c in ("device", "name")), strict=True)) for s in "ab"]
        a, b = (parts.get(side[0]) or dict(enumerate(side, 1)) for side in sides)
        for position in b:
            peers[a[position]].append(b[position])
            peers[b[position]].append(a[position])
    found = set()
    for start in peers.keys() & labels.keys():
        before, [end] = start, peers[start]
        while end not in labels:
            before, [end] = end, set(peers[end]) - {before}
        found |= pairs([(start[0], labels[start], end[0], labels[end])])
    return found


def links(out):
    return pairs(
        (row["a_device"], row["a_port"], row["b_device"], row["b_port"]) for row in read_csv(out / "links.csv")
    )


@pytest.mark.parametrize("design", [*SHAPES.values(), SPLITTERS], ids=[*SHAPES, "splitters"])
def test_every_link_traces_and_every_cable_is_one_row(design, tmp_path):
    out = written(design, tmp_path, "devices,links,cables,netbox")
    assert traced(out) == links(out)
    ordered = {row["cable"]: row["length_m"] for row in read_csv(out / "cables.csv")}
    assert sorted((row["label"], row["length"]) for row in table(out, "cables")) == sorted(ordered.items())
    places = {row["device"]: (row["rack"], row["u"]) for row in read_csv(out / "devices.csv")}
    assert {row["name"]: (row["rack"], row["position"]) for row in table(out, "devices")} == places


def test_a_splitter_to_three_hosts_is_one_cable_with_a_spare_channel(tmp_path):
    out = written(SPLITTERS, tmp_path, "netbox")
    [cable] = [row for row in read_csv(out / "netbox/09-cables.csv") if "breakout" in row["profile"]]
    assert [cable[key] for key in ("profile", "side_a_name", "side_b_device")] == [
        "breakout-1c4p-4c1p",
        "swp1",
        "gpu01,gpu02,gpu03",
    ]
    assert [row["name"] for row in table(out, "interfaces") if row["parent"] == "swp1"] == [
        f"swp1s{n}" for n in range(4)
    ]


def test_ndr_ports_are_four_lanes_wide(tmp_path):
    out = written(SHAPES["two tiers"], tmp_path, "netbox")
    types = {t["model"]: t["interfaces"] for t in yaml.safe_load_all((out / "netbox/05-device-types.yaml").read_text())}
    assert [port["type"] for port in types["QM9700"]] == ["infiniband-ndr-4x"] * 64 + ["1000base-t"]


def test_a_long_table_is_cut_into_files_that_netbox_takes(tmp_path, monkeypatch):
    monkeypatch.setattr(netbox, "_MOST_BYTES", 5000)
    out = written(SHAPES["three tiers"], tmp_path, "links,netbox")
    sizes = [path.stat().st_size for path in out.glob("netbox/*-cables.csv")]
    assert len(sizes) > 2 and max(sizes) < 5300
    assert traced(out) == links(out)


def test_an_imported_fabric_traces(tmp_path):
    first = written(SHAPES["three tiers"], tmp_path / "first", "ibsim")
    assert run("import", first / "ibsim/compute.net", "-o", tmp_path / "site").status == 0
    out = written(tmp_path / "site/design.fab", tmp_path, "links,netbox")
    assert len(traced(out)) == 192 and traced(out) == links(out)


@pytest.mark.parametrize("name", ["a,b{n}", "=gpu{n}", "g" * 64 + "{n}"])
def test_a_name_that_netbox_would_misread_is_refused(name, tmp_path):
    done = build(SHAPES["islands"] + f'\nset gpu {{ name "{name}" }}', tmp_path, "netbox")
    assert done.status == 1 and "cannot write `netbox`: the device name" in done.err
