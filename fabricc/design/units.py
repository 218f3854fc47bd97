"""Units, the nodes in them, and the statements that make exceptions among devices."""

from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import Field

from fabricc.design.blocks import Block, Reader, Setting, refuse_parts
from fabricc.design.catalog import Catalog
from fabricc.design.hardware import Model, Slot, System
from fabricc.design.selectors import Selector, read_selector
from fabricc.design.templates import Template
from fabricc.diagnostics import Fault, Span, error, limits
from fabricc.syntax.tree import Statement

RESERVED_SCOPES = ("rail", "plane")
Naming = Annotated[Template | None, Setting("template", "A template for the devices' names"), Field(alias="name")]


class Devices(Block):
    """What a node and a tier have in common."""

    role: str
    model: Model
    naming: Naming = None
    per_rack: Annotated[int | None, Setting("whole", "The most of these in one rack")] = None
    rack: Annotated[str | None, Setting("name", "The type of the racks that hold them")] = None


class Node(Devices):
    """A `node` line; or a slot of a system, which may hold fixtures and not nodes."""

    count: int
    slot: Slot | None = None


class Unit(Block):
    name: str
    count: int
    members: "tuple[Node | Unit, ...]"
    system: System | None = None


class Override(Block):
    """A `set` statement."""

    selector: Selector
    naming: Naming = None
    model: Annotated[str | None, Setting("name", "Another model for these devices")] = None


def read_members(
    statements: Iterable[Statement], reader: Reader, catalog: Catalog, outer: tuple[str, ...] = ()
) -> tuple[Node | Unit, ...]:
    members: list[Node | Unit] = []
    taken: dict[str, Span] = {}
    for statement in statements:
        if statement.keyword in ("node", "unit"):
            before = len(members)
            with reader.log.recovering():
                name = reader.unique(statement, taken)
                if statement.keyword == "node":
                    members.append(_read_node(name, statement, reader, catalog))
                else:
                    members.append(_read_unit(name, statement, reader, catalog, outer))
            if len(members) == before:
                reader.broken.update(_names_in(statement))
                if statement.keyword == "unit" and statement.model:
                    reader.broken.add("*")  # the names of a system's nodes are not known
    return tuple(members)


def read_overrides(statement: Statement, reader: Reader) -> Iterator[Override]:
    if not statement.values or statement.block is None:
        way_out = 'it goes like `set su[2].dgx { name "gpu{n:03}" }`'
        raise Fault(error("syntax", "`set` takes a selector and a block", statement.head, help=way_out))
    for value in statement.values:
        yield reader.block(Override, statement.head, statement.block, selector=read_selector(value, reader.params))


def read_omissions(statement: Statement, reader: Reader) -> list[Selector]:
    refuse_parts(statement, "block")
    if not statement.values:
        raise Fault(error("syntax", "`omit` takes a selector", statement.head, help="like `omit su[4].dgx[32]`"))
    return [read_selector(value, reader.params) for value in statement.values]


def _read_node(name: str, statement: Statement, reader: Reader, catalog: Catalog) -> Node:
    if not statement.model:
        raise Fault(error("syntax", "a node needs a model", statement.head, help=f"like `node {name}[32]: DGX_H100`"))
    count = reader.size(statement, least=0)
    model = catalog.find(Model, "server", *statement.model)
    count = 1 if count is None else count
    return reader.block(Node, statement.head, statement.block, others=("allow",), role=name, model=model, count=count)


def _read_unit(name: str, statement: Statement, reader: Reader, catalog: Catalog, outer: tuple[str, ...]) -> Unit:
    span = statement.head
    if name in outer or name in RESERVED_SCOPES:
        reason = "the unit around it" if name in outer else f"the network's {name}s"
        raise Fault(error("duplicate", f"`per {name}` would mean both this unit and {reason}", span, help="rename it"))
    if len(outer) >= limits.NESTING:
        raise Fault(error("limit", f"units nest more than {limits.NESTING} deep", span))
    count, system = reader.size(statement, least=0), None
    if statement.model:
        refuse_parts(statement, "block")
        if catalog.keyword_of(reader.params.name(statement.model.text)) == "server":
            way_out = f"write `node {name}[…]: {statement.model.text}`, inside a unit if you like"
            raise Fault(error("invalid-value", "a server is a node, not a unit", statement.model.span, help=way_out))
        system = catalog.find(System, "system", *statement.model)
        members: tuple[Node | Unit, ...] = tuple(
            Node(span=span, role=slot.role, count=slot.count, model=slot.model, slot=slot) for slot in system.slots
        )
    else:
        members = read_members(statement.block or (), reader, catalog, (*outer, name))
    return reader.block(
        Unit,
        span,
        statement.block,
        others=("node", "unit", "allow"),
        name=name,
        count=1 if count is None else count,
        members=members,
        system=system,
    )


def _names_in(statement: Statement) -> Iterator[str]:
    if statement.name:
        yield statement.name.text
    for inner in statement.block or ():
        yield from _names_in(inner)
