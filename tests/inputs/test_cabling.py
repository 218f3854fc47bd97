import random
from contextlib import suppress

import pytest
from helpers import CAPTURES

from fabricc.diagnostics import Fault, Log, Source, Unreadable, decode
from fabricc.diagnostics.render import as_text
from fabricc.inputs.cabling.tables import read_cabling
from fabricc.inputs.cabling.topo import is_topo, read_topo
from fabricc.inputs.sheet import sheets_of


def read(data, **mapped):
    log = Log()
    sheets = sheets_of(data if isinstance(data, bytes) else data.encode(), "site.csv")
    return read_cabling(sheets, "site.csv", mapped, log).wires, log.diagnostics


def ends(wires):
    return [(wire.a.name, wire.a_port, wire.b.name, wire.b_port) for wire in wires]


@pytest.mark.parametrize(
    "header",
    [
        "a_device,a_port,b_device,b_port",
        "#Fields:StartDevice,StartPort,EndDevice,EndPort",
        "STARTDEVICE,STARTPORT,ENDDEVICE,ENDPORT",
        "startdevice,startport,enddevice,endport",
        "A-Node,A-Port,Z-Node,Z-Port",
        "A End Device,A End Port,B End Device,B End Port",
        "Device A,Termination A,Device B,Termination B",
        "side_a_device,side_a_name,side_b_device,side_b_name",
        "From,From Port,To,To Port",
        "Source,Port,Destination,Port",
        "Src Hostname,Src Intf,Dst Hostname,Dst Intf",
        "Name,HCA/Port,Name,Port",
        "device,port,peer_device,peer_port",
        "Device 1,Port 1,Device 2,Port 2",
        "Host,Host Port,Leaf,Leaf Port",
        "Server Name,NIC,Switch Name,Switch Port",
        "Source,,Destination,\nDevice,Port,Device,Port",
    ],
)
def test_usual_headings(header):
    wires, diagnostics = read(f"Hall 2 cabling\n{header}\ngpu1,p1,leaf1,1/2\n")
    assert (ends(wires), diagnostics) == ([("gpu1", "p1", "leaf1", "1/2")], [])


@pytest.mark.parametrize(
    "sheet",
    [
        "Rack,U,Name,Port,Rack,U,Name,Port\nA1,5,gpu1,1,B2,40,leaf1,7",
        "Source,Rack,Location,Port,Destination,Rack,Location,Port\ngpu1,A1,u05,1,leaf1,B2,u40,7",
        "rack #,U height,StartDevice,StartPort,EndDevice,EndPort,EndDeviceLocation,U\nA1,U5,gpu1,1,leaf1,7,B2,U40",
        "To,Rack,U,Port,From,Rack,U,Port\nleaf1,B2,40,7,gpu1,A1,5-12,1",
    ],
)
def test_repeated_headings_go_to_their_own_end(sheet):
    (wire,), _ = read(sheet)
    assert (wire.a.rack, wire.a.u, wire.a_port, wire.b.rack, wire.b.u, wire.b_port) == ("A1", 5, "1", "B2", 40, "7")


@pytest.mark.parametrize(
    ("text", "gbps"),
    [("400", 400), ("200000", 200), ("1000", 1), ("1600", 1600), ("1.6T", 1600), ("100GbE", 100), ("HDR100", 100),
     ("ndr", 400), ("400 Gb/s", 400), ("tbd", 0)],
)  # fmt: skip
def test_speeds(text, gbps):
    assert read(f"from,port,to,port,speed\na,1,b,1,{text}")[0][0].gbps == gbps


def test_columns_can_be_mapped_by_heading_or_letter():
    wires, _ = read("Gerät;Buchse;Ziel;Buchse\ngpu1;1;leaf1;7", a_device="gerät", a_port="B", b_device="C", b_port="D")
    assert ends(wires) == [("gpu1", "1", "leaf1", "7")]


def test_a_sheet_without_a_header_keeps_its_first_row():
    wires, _ = read("gpu1,1,leaf1,7\ngpu2,1,leaf1,8", a_device="A", a_port="B", b_device="C", b_port="D")
    assert len(wires) == 2


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("Name,Port,Name,Port,Name,Port\na,1,panel,2,b,3", "columns C and E could each be `b_device`"),
        ("From,From port,From port,To,To port\na,1,2,b,3", "columns B and C could each be `a_port`"),
        ("From,From port,Ziel,To port\na,1,b,3", "no heading says which column is `b_device`"),
        ("from,port,to,port,fabricc_format\na,1,b,3,2", "has format 2, and this fabricc reads up to 1"),
    ],
)
def test_it_does_not_guess(sheet, message):
    with pytest.raises(Fault, match=message):
        read(sheet)


def test_numbers_as_data_tools_write_them():
    (wire,), _ = read("from,port,u,to,port,speed,length\na,12.0,7.0,b,1.1,2.0E+05,7.5E+00")
    assert (wire.a_port, wire.a.u, wire.b_port, wire.gbps, wire.cord.length_m) == ("12", 7, "1.1", 200, 7.5)


def test_unused_ports_and_section_titles_are_no_links():
    wires, diagnostics = read("from,port,to,port,state\nRow A\ns,1,a,1,Active\ns,2,,,Disabled\ns,3,spare,,\ns,4,,,")
    assert ends(wires) == [("s", "1", "a", "1")]
    assert [(d.severity, d.message, d.line) for d in diagnostics] == [
        ("warning", "1 row with only one end left out", 6)
    ]


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="the public captures are not here")
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("ndt-cabling-sheet.csv", 400),
        ("ndt-cabling-sheet-hosts.csv", 320),
        ("ocp_xoc512_rail_connectivity.csv", 960),
        ("canu_Full_Architecture_Golden_Config_1.1.5.xlsx", 34 + 39 + 20 + 13),
    ],
)
def test_public_sheets(name, rows):
    wires, diagnostics = read((CAPTURES / name).read_bytes())
    assert (len(wires), diagnostics) == (rows, [])


TOPO = """\
# two systems
Big core CFG: leaf1=R
   L1/P1 -> HCA_2 gpu1 mlx5_0/P1
\tL1/P2 -4X-50G-> Small edge P7  # spare

Small edge
   P7 -4x-FDR10-> Big core L1/P2
"""


def test_topo():
    wires = read_topo(Source("a.topo", TOPO), Log()).wires
    assert is_topo(TOPO)
    assert ends(wires) == [
        ("core", "L1/P1", "gpu1", "mlx5_0/P1"),
        ("core", "L1/P2", "edge", "P7"),
        ("edge", "P7", "core", "L1/P2"),
    ]
    assert [wire.gbps for wire in wires] == [0, 200, 0]


def test_a_bad_topo_line_is_an_error_and_not_skipped():
    log = Log()
    read_topo(Source("a.topo", TOPO.replace("gpu1 ", "")), log)
    assert [(d.code, d.line) for d in log.diagnostics] == [("syntax", 3)]


def test_damaged_files_give_diagnostics_and_never_a_traceback():
    sheet = 'Title\nFrom,Rack,U,Port,To,Rack,U,Port,Speed,Length,Rail\n"a",r1,U3,1,b,r2,4,1/1,400G,"1,5",1\n' * 2
    pieces = [*'",;\t\n#->\0', "9" * 5000, "1e99", "²", "\u2028", "\x0c", "1-Jan", "Port", "sep=|\n", "é", "nan", ""]
    chance, whole = random.Random(1), 0
    for _ in range(1500):
        text = chance.choice((sheet, TOPO))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice((0, 1, 3, 20)) :]
        log = Log()
        with suppress(Unreadable), log.recovering():
            if is_topo(text):
                read_topo(Source("a.topo", decode(text.encode())), log)
            else:
                read_cabling(sheets_of(text.encode(), "a.csv"), "a.csv", {}, log)
        assert all(map(as_text, log.diagnostics))
        whole += not log.failed
    assert 100 < whole < 1400
