"""The change order as a workbook."""

from typing import IO

from fabricc.backends.columns import from_rows
from fabricc.backends.xlsx import Book, Page, add_table
from fabricc.field.diff.text import outage_text, stages, totals
from fabricc.field.diff.wording import ChangeOrder

_ENDS = ("End A: from", "End A: to", "End B: from", "End B: to")
_STEPS = ("Step", "Action", "Kind", "Name", "Network", "Part", "Length (m)", *_ENDS, "Note")
_BILL = ("Network", "Category", "Part", "Length (m)", "Old", "New", "Change", "To order")


def write_workbook(order: ChangeOrder, file: IO[bytes]) -> None:
    book, page = Book("Change order", order.title), Page([18, 60])
    page.title("Change order")
    page.text(order.title)
    page.section("What changes")
    for label, text in totals(order):
        page.text(text, label=label.capitalize())
    if order.instructions:
        page.section("Order of work")
        for steps, work in stages(order):
            page.text(work, label=steps.capitalize())
        page.row([])
        page.text(outage_text(order))
    page.add_to(book, "Summary")
    blank = {"Done": 7.0, "Initials": 9.0}
    add_table(book, "Steps", from_rows(_STEPS, order.instructions), blank=blank, bold=["Name"], numeric=["Length (m)"])
    if order.bill is not None:
        add_table(book, "Bill", from_rows(_BILL, order.bill), bold=["To order"], numeric=["Length (m)"])
    book.write(file)
