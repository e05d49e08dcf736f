"""The code for the shape of a stemma."""

import math
from collections.abc import Iterable

# The number of lost copies has a geometric code, in which each costs this much.
LOST_NATS = 1.5
# A run of lost copies without branches counts as one, and goes on with this chance at each step.
RUN_GOES_ON = 0.35


def shape_nats(n_named: int, n_lost: int, n_children: Iterable[int]) -> float:
    """The cost of a rooted tree with named nodes, and unnamed ones that each have a child.

    The number of lost nodes is sent first. Then all ordered trees of that size are equally
    likely, and every order of a node's children stands for the same stemma.
    """
    return size_nats(n_named, n_lost) - sum(orders_nats(count) for count in n_children)


def size_nats(n_named: int, n_lost: int) -> float:
    """The cost of the number of lost nodes, and the log of the number of ordered trees."""
    n_nodes = n_named + n_lost
    lost = LOST_NATS * n_lost - math.log(-math.expm1(-LOST_NATS))
    places = _log_choose(n_nodes, n_lost) + _log_choose(2 * n_nodes - 2 - n_lost, n_nodes - 1)
    return lost + places - math.log(n_nodes) + math.lgamma(n_named + 1)


def run_nats(generations: int) -> float:
    """The cost of the length of the run of lost copies on an edge, if it has one."""
    if generations < 2:
        return 0.0
    return -math.log(1 - RUN_GOES_ON) - (generations - 2) * math.log(RUN_GOES_ON)


def orders_nats(n_children: int) -> float:
    """The log of the number of orders that a node's children can stand in."""
    return math.lgamma(n_children + 1)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(max(n - k, 0) + 1)
