"""A first tree, by weighted parsimony: subtrees are pruned and regrafted while that saves changes.

Characters are packed 64 to a word. Each node has three *ports*, 3 × node + 0, 1 and 2, of which a
leaf uses the first, and `link` pairs the two ports of each edge. A port has Fitch's set for all
that lies behind it, as two planes of bits: surely 1, and surely 0.
"""

from collections.abc import Sequence

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.codes.stemmata.hamming import popcount
from mdltable.jit import in_place
from mdltable.table.stemmata.sets import as_rows

# How many edges away a subtree is tried: in the first climb, and in those that follow.
FAR, NEAR = 20, 6
# Weights are rounded to half octaves below this, since a word's characters share one.
HEAVIEST = 256


def regrafted(
    tree: Tree, states: Ints, weight: Floats, clades: Sequence[int], n_jolts: int
) -> Tree:
    """A tree of fewer weighted changes that keeps these `clades`, which `tree` must have.

    After the first climb come `n_jolts` rounds of Nixon's ratchet, each of which first climbs on a
    random half of the characters. The root is wherever the moves leave it.
    """
    n = tree.n_leaves
    fewer = np.minimum(np.count_nonzero(states > 0, axis=1), np.count_nonzero(states < 0, axis=1))
    telling = (fewer > 1) & (weight > 0)
    if n < 4 or not telling.any():
        return tree
    levels = HEAVIEST * 2 ** (np.round(2 * np.log2(weight[telling] / weight[telling].max())) / 2)
    # One more leaf marks the root. It has no readings, and stands outside every clade.
    planes, weights = _packed(np.pad(states[telling], ((0, 0), (0, 1))), np.ceil(levels))
    kept = _packed(2 * as_rows(clades, n + 1).view(np.int8) - 1, np.ones(len(clades)))[0]
    weights = np.append(weights, np.full(kept.shape[2], int(levels.sum()) * n))
    link, rng = _linked(tree), np.random.default_rng(0)
    sets = np.zeros((len(link) + FAR, 2, len(weights)), np.uint64)
    scratch = np.empty(len(link), np.int64), np.empty((len(link), 3), np.int64)

    def climb(link: Ints, known: Ints, reach: int) -> int:
        sets[: 3 * (n + 1) : 3] = np.concatenate([planes & known, kept], axis=2)
        ports, fresh = np.arange(3 * (n + 1), len(link)), np.arange(len(link)) < 3 * (n + 1)
        _climb(sets, link, n + 1, weights, reach, ports, fresh, *scratch)
        return _length(sets, link, n + 1, weights, fresh, scratch[0])

    every = np.full(planes.shape[2], ~np.uint64(0))
    least = climb(link, every, FAR)
    for _ in range(n_jolts):
        tried = link.copy()
        climb(tried, rng.integers(0, 2**64, len(every), np.uint64), NEAR)
        if (length := climb(tried, every, NEAR)) <= least:
            least, link = length, tried
    return _unlinked(link, n)


def changes_on(tree: Tree, states: Ints, weight: Floats) -> Floats:
    """By parsimony, the weight of the changes on each edge."""
    n, children = tree.n_leaves, tree.children.tolist()
    below = np.empty((len(children), len(states)), np.int8)
    below[:n] = states.T
    for fork in (node for node in tree.order[::-1].tolist() if node >= n):
        below[fork] = np.sign(below[children[fork][0]] + below[children[fork][1]])
    below[-1] = np.where(below[-1], below[-1], -1)
    lengths = np.zeros(len(children))
    for node, parent in zip(tree.order[1:], tree.parents[tree.order[1:]], strict=True):
        changed, known = below[node] == -below[parent], below[node] != 0
        lengths[node] = weight @ changed / max(known.mean() if len(known) else 1, 0.2)
        np.copyto(below[node], below[parent], where=~known)
    return lengths


def _packed(states: Ints, levels: Floats) -> tuple[Ints, Ints]:
    """Leaves × planes × words, and the weight of each word."""
    weights, level, counts = np.unique(levels, return_inverse=True, return_counts=True)
    words = -(-counts // 64)
    order = np.argsort(level, kind="stable")
    padding = 64 * (np.cumsum(words) - words) - (np.cumsum(counts) - counts)
    spread = np.zeros((states.shape[1], 64 * words.sum()), np.int8)
    spread[:, np.arange(len(order)) + padding[level[order]]] = states[order].T
    planes = np.packbits(np.stack([spread > 0, spread < 0], axis=1), axis=2)
    return planes.view(np.uint64), np.repeat(weights.astype(np.int64), words)


def _linked(tree: Tree) -> Ints:
    """The marker is leaf n, so forks move up by one. A fork's port 0 faces its parent."""
    n, n_nodes = tree.n_leaves, len(tree.children)
    port = 3 * (np.arange(n_nodes) + (np.arange(n_nodes) >= n))
    lower = np.append(port[tree.children[n:]], port[-1])
    upper = np.append(port[n:, None] + [1, 2], 3 * n)
    link = np.zeros(3 * (n_nodes + 1), np.int64)
    link[lower], link[upper] = upper, lower
    return link


def _unlinked(link: Ints, n: int) -> Tree:
    children, ports = np.full((2 * n - 1, 2), -1), [(int(link[3 * n]), 2 * n - 2)]
    linked, free = link.tolist(), 2 * n - 2
    for port, fork in ports:
        for slot in range(2):
            child = linked[port - port % 3 + (port + 1 + slot) % 3]
            if child >= 3 * n:
                free -= 1
                ports.append((child, free))
            children[fork, slot] = free if child >= 3 * n else child // 3
    return Tree(children)


@in_place(inner=True)
def _turn(port: int) -> int:
    """The next port of the same fork."""
    return port + 1 if port % 3 < 2 else port - 2


@in_place(inner=True)
def _merge(sets: Ints, one: int, other: int, out: int) -> None:
    for word in range(sets.shape[2]):
        ones = sets[one, 0, word] | sets[other, 0, word]
        zeros = sets[one, 1, word] | sets[other, 1, word]
        sets[out, 0, word], sets[out, 1, word] = ones & ~zeros, zeros & ~ones


@in_place(inner=True)
def _cost(sets: Ints, one: int, other: int, graft: int, weights: Ints) -> int:
    """The changes that a graft adds on the edge between two sets."""
    cost = 0
    for word in range(sets.shape[2]):
        ones = sets[one, 0, word] | sets[other, 0, word]
        zeros = sets[one, 1, word] | sets[other, 1, word]
        clashes = (ones & ~zeros & sets[graft, 1, word]) | (zeros & ~ones & sets[graft, 0, word])
        cost += weights[word] * np.int64(popcount(clashes))
    return cost


@in_place(inner=True)
def _refresh(sets: Ints, link: Ints, fresh: Bools, port: int, stack: Ints) -> None:
    """Bring a port's set up to date, after any that it rests on."""
    stack[0], top = port, -1 if fresh[port] else 0
    while top >= 0:
        port = stack[top]
        one, other = link[_turn(port)], link[_turn(_turn(port))]
        if fresh[one] and fresh[other]:
            _merge(sets, one, other, port)
            fresh[port] = True
            top -= 1
        else:
            top += 1
            stack[top] = other if fresh[one] else one


@in_place(inner=True)
def _outdate(link: Ints, fresh: Bools, n_leaves: int, fork: int, stack: Ints) -> None:
    """Mark every set that has this fork behind it."""
    for slot in range(3):
        fresh[3 * fork + slot], stack[slot] = False, link[3 * fork + slot]
    top = 3
    while top:
        top -= 1
        port = stack[top]
        for _ in range(2 if port >= 3 * n_leaves else 0):
            port = _turn(port)
            if fresh[port]:
                fresh[port], stack[top] = False, link[port]
                top += 1


@in_place()
def _climb(
    sets: Ints,
    link: Ints,
    n_leaves: int,
    weights: Ints,
    reach: int,
    ports: Ints,
    fresh: Bools,
    stack: Ints,
    walk: Ints,
) -> None:
    """Move the subtree at each port to its cheapest edge, until none gains.

    `walk` holds the edges still to try: the port on the near side, the port by which the walk came
    to that fork, and the set of all that it has passed.
    """
    turn = idle = 0
    while idle < len(ports):
        port = ports[turn % len(ports)]
        turn, idle = turn + 1, idle + 1
        graft, one, other = link[port], link[_turn(port)], link[_turn(_turn(port))]
        for each in (graft, one, other):
            _refresh(sets, link, fresh, each, stack)
        least, best, top = _cost(sets, one, other, graft, weights), -1, 0
        for entry, passed in ((one, other), (other, one)):
            for way in range(2 if entry >= 3 * n_leaves and least else 0):
                walk[top, 0] = _turn(_turn(entry)) if way else _turn(entry)
                walk[top, 1], walk[top, 2] = entry, passed
                top += 1
        while top:
            top -= 1
            near, entry, passed = walk[top, 0], walk[top, 1], walk[top, 2]
            aside, far = link[9 * (near // 3) + 3 - near - entry], link[near]
            behind = max(passed + 1, len(link))
            _refresh(sets, link, fresh, aside, stack)
            _refresh(sets, link, fresh, far, stack)
            _merge(sets, passed, aside, behind)
            cost = _cost(sets, behind, far, graft, weights)
            if cost < least:
                least, best = cost, near
            for way in range(2 if far >= 3 * n_leaves and behind - len(link) + 1 < reach else 0):
                walk[top, 0] = _turn(_turn(far)) if way else _turn(far)
                walk[top, 1], walk[top, 2] = far, behind
                top += 1
        if best >= 0:
            _outdate(link, fresh, n_leaves, port // 3, stack)
            link[one], link[other], far, idle = other, one, link[best], 0
            link[best], link[_turn(port)] = _turn(port), best
            link[far], link[_turn(_turn(port))] = _turn(_turn(port)), far
            _outdate(link, fresh, n_leaves, port // 3, stack)


@in_place()
def _length(sets: Ints, link: Ints, n_leaves: int, weights: Ints, fresh: Bools, stack: Ints) -> int:
    """The weighted changes in the whole tree."""
    _refresh(sets, link, fresh, link[0], stack)
    length, top, stack[0] = _cost(sets, link[0], link[0], link[link[0]], weights), 1, link[0]
    while top:
        top -= 1
        port = stack[top]
        if port >= 3 * n_leaves:
            one, other = link[_turn(port)], link[_turn(_turn(port))]
            length += _cost(sets, one, one, other, weights)
            stack[top], stack[top + 1] = one, other
            top += 2
    return length
