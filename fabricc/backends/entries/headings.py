"""Tells what a returned sheet is, and where its columns now are, whatever it has been renamed to."""

from itertools import chain
from typing import NamedTuple

from fabricc.backends.entries.document import Document, Form
from fabricc.inputs.sheet import Sheet, header_candidates, heading_key
from fabricc.inputs.sheet.cells import letters


class Headed(NamedTuple):
    """`headings` has a name of its own for each column."""

    sheet: Sheet
    form: Form
    header: int
    headings: list[str]


def recognised(document: Document, sheet: Sheet) -> Headed | None:
    """By its name, or else as the form that has the most of its headings."""
    forms = [*document.forms, document.set_aside]
    forms = [form for form in forms if form.is_called(sheet.name)] or forms
    found = [headed for form in forms if (headed := _headed(document, sheet, form))]
    best = max(found, key=lambda each: sum(heading in each.form.written for heading in each.headings), default=None)
    if best and not best.form.is_called(sheet.name) and not _describes_rows(best):
        return None
    return best


def _describes_rows(headed: Headed) -> bool:
    """Someone's own list of names says too little to be sure that it is about this issue's rows."""
    written = sum(heading in headed.form.written for heading in headed.headings)
    return written > min(len(headed.form.written) // 2, 5)


def _headed(document: Document, sheet: Sheet, form: Form) -> Headed | None:
    ours = {heading for each in (*document.forms, document.set_aside) for heading in each.written}
    theirs = [
        *document.entered,
        *document.also_known,
        *(heading for each in document.forms for heading in each.shows or ()),
    ]
    known = {heading_key(heading): heading for heading in (*sorted(ours), *theirs)}
    sorted_down = (index for index, row in enumerate(sheet.rows) if form.name in row)
    for header in chain(header_candidates(sheet), sorted_down):
        headings = [known.get(heading_key(text), text) for text in sheet.rows[header]]
        if {form.name, *form.needed} <= set(headings) and sum(heading_key(text) in known for text in headings) > 1:
            taken = ours - set(form.written)
            for position, heading in enumerate(headings):
                if not heading or heading in taken:
                    headings[position] = f"{heading or 'Column'} ({letters(position)})"
                taken.add(heading)
            return Headed(sheet, form, header, headings)
    return None
