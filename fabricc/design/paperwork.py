"""Settings for what is issued to the contractor."""

from collections.abc import Sequence
from typing import Annotated

from fabricc.design.blocks import Block, Reader, Setting, settings_of
from fabricc.diagnostics import Span
from fabricc.syntax.tree import Statement


class Paperwork(Block):
    revision: Annotated[str | None, Setting("text", "The revision shown on every sheet")] = None
    spares: Annotated[float, Setting("share", "Spare cables and optics, rounded up on each line", zero=True)] = 0.0


KEYWORDS = tuple(settings_of(Paperwork))


def read_paperwork(statements: Sequence[Statement], span: Span, reader: Reader) -> Paperwork:
    return reader.block(Paperwork, span, statements)
