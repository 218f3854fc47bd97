"""Carries what people typed into a workbook over to its next issue. Every workbook that we write uses this.

    gathered = gather(document, folder, issued)  # the folder's record, joined with every copy that is there
    settled = Settled(document, gathered, rows)  # each entry on its row of this issue, or set aside
    settled.write(book, file, ...)               # the workbook, which says what it is issued with

`history` has the rule by which entries merge, and a `Document` says how one kind of workbook is laid out. `tables`
does the rest for a workbook of plain tables.
"""
