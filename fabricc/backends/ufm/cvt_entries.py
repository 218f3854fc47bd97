"""What people type into the validation workbooks, such as addresses. A host has the same in each subnet's."""

from collections.abc import Callable, Mapping
from functools import partial

from fabricc.backends.columns import Sheet
from fabricc.backends.entries.document import Description, Document, Form, Positions, Subject, picker
from fabricc.backends.entries.history import BLANK, shown
from fabricc.backends.entries.tables import CarriedTables, Tables
from fabricc.backends.job import Job
from fabricc.diagnostics import words

_PREFILLED = ("NodeOs", "A-Module-PN", "Z-Module-PN", "RDMAName", "CustomNICName", "NICOSName")
_BLANK = ("TrayIndex", "Managed", "CredentialProfile", "IP", "RackType", "RackGroup", "PCIAddress")


class _Table(Form):
    def describer(self, at: Positions) -> Callable[[list[str]], Description]:
        pick, unused = picker(self.describing, at), [""] * (3 - len(self.describing))
        return lambda row: (self.sheets[0], *pick(row), *unused)


_FORMS = (
    _Table(
        ["Nodes"], "NodeName", (), ("FabricId", "Rack", "Unit", "NodeName", "NodeType", "NodeModel", "ServerProfile")
    ),
    _Table(["Links"], "A-Node", ("A-Port", "Z-Node", "Z-Port"), ("A-Node", "A-Port", "Z-Node", "Z-Port", "Protocol")),
    _Table(["DC Floor Layout"], "Rack", (), ("FabricId", "DataHall", "ScalableUnit", "Rack")),
    _Table(["Server Profile"], "ServerProfile", ("PhysicalPort",), ("ServerProfile", "PhysicalPort")),
)
SHEETS = {form.sheets[0]: form for form in _FORMS}


def sheet_key(path: str, sheet: str) -> str:
    return f"{path}/{sheet}"


def carried_settings(job: Job, files: Mapping[str, Mapping[str, Sheet]]) -> CarriedTables:
    sheets = {sheet_key(path, name): (form, files[path][name]) for path in files for name, form in SHEETS.items()}
    tables = Tables(sheets, "it is no longer in the design")
    document = Document(
        kind="validation workbook",
        owner=job.fabric.design.name,
        path="ufm/cvt.xlsx",
        noun="row",
        name="Name",
        describing=("Sheet", "Port", "Far node", "Far port"),
        forms=_FORMS,
        other_sheets=(),
        entered=(),
        also_known=(*_BLANK, *_PREFILLED),
        part_folder="ufm",
        prefilled={column: partial(_typed_over, tables, column) for column in _PREFILLED},
    )
    carried = CarriedTables(document, tables, job.folder, list(files))
    job.notes.extend(carried.settled.notes)
    job.warnings.extend(carried.settled.warnings)
    overridden = [
        f"{column} of {subject[0]}"
        for row, subject in carried.settled.subjects.items()
        for column in _PREFILLED
        if shown(carried.settled.held[row].get(column, BLANK)) and tables.written(subject, column)
    ]
    if overridden:
        job.notes.append(
            f"the validation workbook has what was typed, not the design's, for {words.listed(overridden)}"
        )
    return carried


def _typed_over(tables: Tables, column: str, subject: Subject, text: str) -> str | None:
    ours = tables.written(subject, column)
    if ours is None:
        return None
    return "" if text == ours else text
