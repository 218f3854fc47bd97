"""Decides which edges give way to a `link` statement, or to an `omit` of a port.

With no lock it is simple: the edge whose usual port is taken. Under a lock, ports are not always the usual ones, and
then no link may be lost that the design would have with no lock. Say a `link` takes port 5:

    edge    usual port    issued port    from a node              between switches
    X       5             9              is *spared*, at 9        stays at 9
    Y       7             5              moves to a free port     yields in place of X

Between switches one link is as good as another, so only their number must be as with no lock.
"""

from typing import NamedTuple

import numpy as np

from fabricc.ir.arrays import Flags, Ints
from fabricc.ir.ports import port_keys
from fabricc.ir.stages import Shaped
from fabricc.ir.tables import Edges
from fabricc.passes.ports.ends import Ends, at_both_ends, at_either_end, edge_of, sides
from fabricc.passes.ports.usual import usual_ports


class Verdict(NamedTuple):
    """By edge."""

    yields: Flags
    is_spared: Flags


def find_yielding(fabric: Shaped, ends: Ends, usual: Ints, issued: Ints, closed: Ints, is_built: Flags) -> Verdict:
    """`closed` has the `port_keys` that are taken or omitted. `is_built` is by edge."""
    edges = fabric.edges
    yields = np.zeros(len(edges), np.bool_)
    is_spared = np.zeros(len(edges), np.bool_)
    if not len(closed):
        return Verdict(yields, is_spared)

    is_generated = at_both_ends(~fabric.written_edges)
    loses_port = np.isin(_keys_with_no_lock(fabric, ends, usual), closed) & is_generated
    issued_at_closed = (issued >= 0) & np.isin(port_keys(ends.device, issued), closed)
    issued_elsewhere = (issued >= 0) & ~issued_at_closed & fabric.pins.spares_links
    yields = at_either_end(loses_port & ~issued_elsewhere)

    for end in np.flatnonzero(loses_port & issued_elsewhere).tolist():
        edge = edge_of(ends, end)
        if yields[edge] or is_spared[edge]:
            continue
        is_like = (is_built == is_built[edge]) & ~yields
        substitute = (
            _substitute(edges, ends, end, is_like, issued, issued_at_closed) if edges.a_zone[edge] >= 0 else None
        )
        if substitute is None:
            is_spared[edge] = True
        else:
            yields[substitute] = True
    return Verdict(yields, is_spared & ~yields)


def _substitute(
    edges: Edges, ends: Ends, end: int, is_like: Flags, issued: Ints, issued_at_closed: Flags
) -> int | None:
    """The edge, in the same zone of the same switch, that has least to lose by yielding."""
    edge = edge_of(ends, end)
    is_beside = (ends.device == ends.device[end]) & (ends.zone == ends.zone[end])
    is_at_the_port = at_either_end(is_beside & issued_at_closed)
    is_new = ~at_either_end(issued >= 0)
    comes_here_anew = at_either_end(is_beside & (issued < 0))  # it is new, or is moving here from another switch
    is_parallel = (edges.a_device == edges.a_device[edge]) & (edges.b_device == edges.b_device[edge])
    for candidates in (
        is_at_the_port,  # it would have to move anyway
        comes_here_anew & is_new & is_parallel,  # no cable is lost, and the widths are as with no lock
        comes_here_anew & is_new,
        comes_here_anew & is_parallel,
        comes_here_anew,
    ):
        if (candidates & is_like).any():
            return int((candidates & is_like).argmax())
    return None


def _keys_with_no_lock(fabric: Shaped, ends: Ends, usual: Ints) -> Ints:
    """The usual port of each end, if pins had kept no node on another leaf than its usual one."""
    edges = fabric.edges
    a_device, b_device = sides(ends.device)
    unpinned = np.where(edges.unpinned_leaf >= 0, edges.unpinned_leaf, b_device)
    if (unpinned == b_device).all():
        return port_keys(ends.device, usual)
    ends = ends.changed(device=np.concatenate([a_device, unpinned]))
    return port_keys(ends.device, usual_ports(fabric, ends))
