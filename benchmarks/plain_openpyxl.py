"""The yardstick for a build: write-only openpyxl writing 150,000 rows of 14 cells, like those of a cable list."""

import sys

from openpyxl import Workbook

book = Workbook(write_only=True)
sheet = book.create_sheet()
for n in range(150_000):
    near = (f"R{n // 96}", n % 40 + 1, f"node{n // 8}", f"P{n % 8 + 1}")
    far = (f"S{n // 768}", n % 48 + 1, f"leaf{n // 32}", f"{n % 32 + 1}/1")
    sheet.append((f"C{n}", "compute", n % 8 + 1, "mmf", "fibre", 10, *near, *far))
book.save(sys.argv[1])
