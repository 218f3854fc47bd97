"""The pull lists: the cables, bundle by bundle."""

import numpy as np

from fabricc.analysis.bundles import bundles
from fabricc.analysis.memo import once
from fabricc.analysis.plugs import ENDS
from fabricc.backends.columns import Column, numbers
from fabricc.backends.workbook import schema
from fabricc.backends.workbook.cable_columns import (
    SIGN_OFF,
    WIDEST,
    cable_rails,
    end_columns,
    filled,
    leg_texts,
    positive,
    starts_a_run,
    stock_columns,
)
from fabricc.backends.workbook.colours import rail_fills
from fabricc.backends.workbook.entries import Carried
from fabricc.backends.xlsx import Book, Layout, add_table
from fabricc.ir.arrays import Ints
from fabricc.ir.fabric import Fabric


def add_pull_lists(book: Book, fabric: Fabric, rows: Ints, carried: Carried) -> None:
    cables, bundled = fabric.cables, bundles(fabric)
    rows = rows[np.lexsort((bundled.sequence[rows], bundled.bundle[rows]))]
    bundle = bundled.bundle[rows]
    ends = {
        **end_columns(fabric, "A ", cables.a_device[rows], cables.a_port[rows]),
        **end_columns(fabric, "B ", cables.b_device[rows], cables.b_port[rows]),
    }
    fields = ["hall", "rack", "U", "side", "device", "port"]
    if len(fabric.site.halls) < 2:
        fields.remove("hall")
    if all((ends[f"{end} U"].rows >= 0).all() for end in ENDS):
        fields.remove("device")  # the rack and U tell which it is
    shown = [f"{end} {field}" for end in ENDS for field in fields]
    sheet = {
        "Bundle": Column(bundled.names, bundle),
        "No.": numbers(bundled.sequence[rows]),
        "Of": numbers(_bundle_sizes(fabric)[bundle]),
        schema.ID: Column(fabric.cable_ids, rows),
        **stock_columns(fabric, rows),
        "Rail": positive(cable_rails(fabric)[rows]),
        **{heading: ends[heading] for heading in shown},
        schema.LEGS: leg_texts(fabric).take(rows),
    }
    add_table(
        book,
        schema.PULL,
        filled(sheet) | {name: carried.columns[name].take(rows) for name in schema.PULL_CREW},
        blank=schema.PULL_CREW,
        numeric=[schema.ACTUAL_LENGTH],
        widest=WIDEST,
        bold=[schema.ID],
        fills={"Rail": rail_fills(cable_rails(fabric)[rows]), **carried.settled.fills(rows)},
        rules=starts_a_run(bundle),
        layout=Layout((), footnote=SIGN_OFF),
        together=np.flatnonzero(starts_a_run(bundle)),
    )


@once
def _bundle_sizes(fabric: Fabric) -> Ints:
    return np.bincount(bundles(fabric).bundle[fabric.cables.built])
