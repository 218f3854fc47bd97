"""LLDP as switches really print it gives each device and each cable once."""

import json
from pathlib import Path

import pytest
from helpers import read_csv, run

CASES = Path(__file__).with_name("cases")
MAC = "02:00:00:00:00:2a"


def table(owner, *rows):
    """Each row is a local port, a neighbour, its port and perhaps its chassis and description."""
    text = f"admin@{owner}:~$ lldpctl -f keyvalue\n" if owner else ""
    for local, *values in map(str.split, rows):
        text += f"lldp.{local}.via=LLDP\n"
        for key, value in zip(("chassis.name", "port.ifname", "chassis.mac", "port.descr"), values, strict=False):
            text += f"lldp.{local}.{key}={value}\n" if value != "-" else ""
    return text


def links_in(folder):
    rows = read_csv(folder / "links.csv")
    return sorted(" ".join(sorted(f"{row[f'{end}_device']}:{row[f'{end}_port']}" for end in "ab")) for row in rows)


@pytest.fixture
def imported(tmp_path):
    def links_and_messages(*texts, **named):
        files = {f"{number}.txt": text for number, text in enumerate(texts)}
        files |= {f"{name}.txt": text for name, text in named.items()}
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        done = run("import", *(tmp_path / name for name in files), "-o", tmp_path / "out")
        assert done.status == 0, done.err
        return links_in(tmp_path / "out"), " ".join(done.err.split())

    return links_and_messages


@pytest.mark.parametrize(
    ("case", "switches", "count", "one"),
    [
        ("lldp-no-prompt", ["leafa", "spinea"], 1, "leafa:Ethernet49 spinea:Ethernet1"),
        ("lldp-short-ports", ["leafa", "spinea"], 1, "leafa:Ethernet49 spinea:Ethernet1"),
        ("lldp-domains.txt", ["leaf1", "leaf2", "spine1"], 8, "leaf2:Ethernet33/5 spine1:Ethernet2/5"),
        ("lldp-subinterface.txt", ["leaf1", "leaf2", "spine1"], 8, "host1:ens1f0 leaf1:Ethernet1/1"),
        ("lldp-aggregation", ["leafa", "spinea"], 1, "leafa:Ethernet49 spinea:Ethernet7"),
    ],
)
def test_cases(case, switches, count, one, tmp_path):
    assert run("import", CASES / case, "-o", tmp_path).status == 0
    devices = read_csv(tmp_path / "devices.csv")
    assert sorted(row["device"] for row in devices if row["kind"] == "switch") == switches
    assert (len(links_in(tmp_path)), one in links_in(tmp_path)) == (count, True)
    assert f"Matched {count} of {count}" in run("verify", tmp_path / "design.fab", CASES / case).out


@pytest.mark.parametrize("prompt", ["", "switch"])
def test_device_equals_file(prompt, tmp_path):
    (tmp_path / "a.txt").write_text(table(prompt, "swp1 spine1 swp7"))
    (tmp_path / "b.txt").write_text(table(prompt, "swp1 spine1 swp8"))
    assert run("import", f"leaf1={tmp_path}/a.txt", f"leaf2={tmp_path}/b.txt", "-o", tmp_path).status == 0
    assert links_in(tmp_path) == ["leaf1:swp1 spine1:swp7", "leaf2:swp1 spine1:swp8"]
    missing = run("import", f"leaf1={tmp_path}/c.txt", "-o", tmp_path / "other")
    assert (missing.status != 0, "c.txt" in missing.err) == (True, True)


def test_a_table_that_nothing_names_is_known_by_its_links(imported):
    links, _ = imported(table("leaf1", "Et49 spine1 Ethernet1"), table("", "Et1 leaf1 Ethernet49", "Et2 leaf2 Et49"))
    assert links == ["leaf1:Ethernet49 spine1:Ethernet1", "leaf2:Et49 spine1:Ethernet2"]


def test_a_cut_name_is_known_by_the_link(imported):
    spine = "Et1 LEAF1.example.com Ethernet49"
    leaf = table("leaf1", "Et49 spine-with-a-long-na Et1")
    links, _ = imported(leaf, table("spine-with-a-long-name", spine), b=table("", spine))
    assert links == ["leaf1:Ethernet49 spine-with-a-long-name:Et1"]


def test_a_file_is_not_from_the_peer_that_it_lists_but_may_hold_a_loop(imported):
    files = {"leaf1-b": table("", "swp1 leaf1 swp1"), "lldp_exit1": table("", "swp3 exit1 swp4", "swp4 exit1 swp3")}
    assert imported(**files)[0] == ["exit1:swp3 exit1:swp4", "leaf1-b:swp1 leaf1:swp1"]


def test_a_bare_mac_beside_a_named_neighbour_is_no_cable_and_alone_is_a_device(imported):
    rows = (f"swp1 - {MAC} {MAC}", "swp1 host1 eth0", "swp2 - 02:00:00:00:00:2b 02:00:00:00:00:2b")
    links, said = imported(table("leaf1", *rows))
    assert links == ["host1:eth0 leaf1:swp1", "leaf1:swp2 unknown-02000000002b:02:00:00:00:00:2b"]
    assert "1 port hears a second neighbour with no name" in said


def test_a_bare_mac_is_the_host_that_hears_that_port(imported):
    links, _ = imported(table("leaf1", f"swp1 - {MAC} {MAC}"), table("host1", "eth0 leaf1 swp1"))
    assert links == ["host1:eth0 leaf1:swp1"]


@pytest.mark.parametrize("answer", ["bond0", MAC])
def test_the_members_of_a_bond_stay_two_cables(imported, answer):
    links, said = imported(table("leaf1", f"swp1 host1 {answer}", f"swp2 host1 {answer}"))
    assert links == [f"host1:{answer}#1 leaf1:swp1", f"host1:{answer}#2 leaf1:swp2"]
    assert "2 links are to a port that goes by a MAC" in said


def test_a_hosts_own_table_names_the_members_of_its_bond(imported):
    host = table(
        "host1", "eth0 leaf1 swp1", "eth1 leaf1 swp2", "bond0 leaf1 swp1", "eth1.7 leaf1 swp2", "vnet0 vm eth0"
    )
    links, _ = imported(table("leaf1", "swp1 host1 bond0", "swp2 host1 bond0"), host)
    assert links == ["host1:eth0 leaf1:swp1", "host1:eth1 leaf1:swp2"]


def test_an_alias_is_the_port_that_answers(imported):
    leaf = table("leaf1", "Ethernet0 spine1 etp2", "Ethernet4 host1 eth0")
    links, _ = imported(leaf, table("spine1", "Ethernet4 leaf1 etp1"), table("host1", "eth0 leaf1 etp2"))
    assert links == ["host1:eth0 leaf1:Ethernet4", "leaf1:Ethernet0 spine1:Ethernet4"]


def test_parallel_links_with_no_port_names_are_not_doubled_or_paired_by_guess(imported):
    links, said = imported(table("a", "xe-0/0/0 b 517", "xe-0/0/1 b 518"), table("b", "xe-0/0/4 a 1", "xe-0/0/5 a 2"))
    assert links == ["a:xe-0/0/0 b:517", "a:xe-0/0/1 b:518"]
    assert "2 links are to a port that goes by a MAC, an index" in said


def test_junos_says_which_port_has_an_index(imported):
    def junos(far, *rows):
        keys = ("local-interface", "local-port-id", "remote-port-id", "remote-system-name")
        entries = [{f"lldp-{k}": [{"data": v}] for k, v in zip(keys, (*row, far), strict=True)} for row in rows]
        return json.dumps({"lldp-neighbors-information": [{"lldp-neighbor-information": entries}]})

    a = junos("b", ("xe-0/0/0", "501", "518"), ("xe-0/0/1", "502", "517"))
    b = junos("a", ("xe-0/0/4", "517", "502"), ("xe-0/0/5", "518", "501"))
    assert imported(a=a, b=b)[0] == ["a:xe-0/0/0 b:xe-0/0/5", "a:xe-0/0/1 b:xe-0/0/4"]


def test_a_description_of_the_other_end_is_not_the_ports_name(imported):
    assert imported(table("leaf1", f"swp1 spine1 517 {MAC} leaf1:swp1"))[0] == ["leaf1:swp1 spine1:517"]


def test_several_neighbours_on_a_port_are_left_out_unless_one_answers(imported):
    leaf = table("leaf1", "swp1 host1 eth0", "swp1 vm1 eth0", "eth0 a eth0", "eth0 b eth0")
    links, said = imported(leaf, table("host1", "eth0 leaf1 swp1"))
    assert links == ["host1:eth0 leaf1:swp1"]
    assert "3 links are left out, since more than one neighbour is heard on a port" in said


def test_hosts_with_one_name_stay_apart(imported):
    links, said = imported(table("leaf1", f"swp1 ubuntu eth0 {MAC}", "swp2 ubuntu eth0 02:00:00:00:00:2b"))
    assert len({link.split()[1] for link in links}) == 2
    assert "more than one device answers as `ubuntu`" in said


def test_a_name_in_two_domains_is_not_guessed(imported):
    links, said = imported(table("s", "swp1 leaf.a swp1", "swp2 leaf.b swp1"), table("t", "swp1 leaf swp2"))
    assert links == ["leaf.a:swp1 s:swp1", "leaf.b:swp1 s:swp2", "leaf:swp2 t:swp1"]
    assert "`leaf` could be leaf.a or leaf.b" in said


def test_long_names_that_count_past_nine_are_not_taken_for_cut_ones(imported):
    stem = "gpu-cluster-ab-node"
    hosts = [table(f"{stem}{n}", f"eth0 leaf2 swp{n}") for n in (10, 11)]
    leaves = table("leaf1", f"swp1 {stem}1 eth0") + table("leaf2", f"swp10 {stem}10 eth0", f"swp11 {stem}11 eth0")
    links, said = imported(leaves, *hosts)
    assert (len(links), links[0], "cut short" in said) == (3, f"{stem}10:eth0 leaf2:swp10", False)


def test_a_sheet_and_a_capture_of_the_same_cable(imported):
    sheet = "Source Device,Source Port,Destination Device,Destination Port\nLEAF1.example.com,Et49,spine1,Eth1/1\n"
    links, _ = imported(sheet, table("leaf1", "Ethernet49 spine1.example.com Ethernet1/1"))
    assert links == ["leaf1:Ethernet49 spine1:Ethernet1/1"]


def test_a_sheets_names_stay_apart_where_their_ports_clash(imported):
    sheet = "Source Device,Source Port,Destination Device,Destination Port\nn1,eth0,sw,1\nn1.bmc,eth0,sw,2\n"
    links, said = imported(sheet)
    assert links == ["n1.bmc:eth0 sw:2", "n1:eth0 sw:1"]
    assert "n1 and n1.bmc use the same port" in said


def test_a_host_in_an_infiniband_capture_and_in_lldp_is_one_device(imported):
    subnet = 'Switch 36 "S-0000000000000001" # "ib1"\n[1] "H-0000000000000002"[1] # "gpu1 mlx5_0" lid 1 4xNDR\n'
    subnet += '\nCa 1 "H-0000000000000002" # "gpu1 mlx5_0"\n[1] "S-0000000000000001"[1] # "ib1" lid 1 4xNDR\n'
    assert imported(subnet, table("leaf1", "swp1 gpu1 eth0"))[0] == ["gpu1:eth0 leaf1:swp1", "gpu1:mlx5_0 ib1:1"]


def test_names_cut_at_the_column_pass_only_where_one_device_fits(tmp_path):
    (design := tmp_path / "d.fab").write_text(
        """
        server Box { ports nic[1]: QSFP112 { speed 400G; os_name "ens1f0" } }
        node gpu[2]: Box { name "frankfurt-hall2-gpu-node0{i}" }
        node store[1]: Box { name "frankfurt-hall2-storage-a" }
        network e: ethernet { speed 400G; tier leaf[1]: ARISTA_7060X6 over gpu.nic, store.nic { name "leaf1" } }
        """
    )
    (capture := tmp_path / "leaf1.txt").write_text(
        "Device ID            Local Intf      Hold-time  Capability  Port ID\n"
        "frankfurt-hall2-gpu-Eth1/1           120        S           ens1f0\n"
        "frankfurt-hall2-gpu-Eth1/5           120        S           ens1f0\n"
        "frankfurt-hall2-storEth2/1           120        S           ens1f0\n"
    )
    result = json.loads(run("verify", design, capture, "--format", "json").out)
    assert (result["matched"], [finding["kind"] for finding in result["findings"]]) == (1, ["unconfirmed"])
    assert any("more than one device answers as `frankfurt-hall2-gpu-`" in note for note in result["notes"])
