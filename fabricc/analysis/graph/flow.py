"""The most that can flow from some vertices to others.

On the chain A - B - C with capacities 3 and 1, let A give 5, and B and C take 1 and 4. B takes its 1, and only 1 more
gets through to C: the flow is 2.
"""

from collections import deque
from itertools import pairwise

from fabricc.analysis.graph.weighted import Graph, numbered, refined_colours, scrambled, thousandths
from fabricc.ir.arrays import EPSILON, Floats, totals


def max_flow(graph: Graph, given: Floats, taken: Floats) -> float:
    """`given` and `taken` are the most that each vertex can put in and take out."""
    # Vertices that are wired alike can share a flow equally, so they count as one.
    group = numbered(refined_colours(graph, scrambled(thousandths(given)) + thousandths(taken)))
    room = graph.merged(group).neighbours()
    source = len(room)
    sink = source + 1
    for edges, gbps in zip(room, totals(group, taken).tolist(), strict=True):
        edges[sink] = gbps
    room.append(dict(enumerate(totals(group, given).tolist())))
    room.append({})
    flow = 0.0
    while path := _path_with_room(room, source, sink):
        gbps = min(room[tail][head] for tail, head in pairwise(path))
        for tail, head in pairwise(path):
            room[tail][head] -= gbps
            room[head][tail] = room[head].get(tail, 0.0) + gbps
        flow += gbps
    return flow


def _path_with_room(room: list[dict[int, float]], source: int, sink: int) -> list[int]:
    """A shortest one; empty if there is none."""
    came_from = {source: source}
    queue = deque([source])
    while queue and sink not in came_from:
        tail = queue.popleft()
        for head, gbps in room[tail].items():
            if gbps > EPSILON and head not in came_from:
                came_from[head] = tail
                queue.append(head)
    if sink not in came_from:
        return []
    path = [sink]
    while path[-1] != source:
        path.append(came_from[path[-1]])
    return path[::-1]
