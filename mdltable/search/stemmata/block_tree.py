"""A rooted binary tree, priced in the block code, that can move its subtrees."""

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.stemmata.blocks import NEVER, BlockCosts
from mdltable.jit import kernel
from mdltable.table.stemmata.forest import NO_PARENT, lineage, top_down


class BlockTree:
    """Witnesses are the leaves, and the lost nodes' texts are chosen by dynamic programming.

    Attributes
    ----------
    below
        [v, s, block]: the least bits for v and its descendants, given an exemplar with text s.
    above
        [v, t, block]: the least bits for a node with text t in v's place, and for all that lies
        outside v's subtree. Filled only as far as `places` needs.
    """

    def __init__(self, costs: BlockCosts, parents: Ints) -> None:
        self.costs = costs
        self.parents: list[int] = parents.tolist()
        self.children: list[list[int]] = [[] for _ in self.parents]
        self.below = np.zeros((len(parents), *costs.alone.shape), np.int32)
        self.below[: len(costs.surviving)] = costs.surviving
        self.above = np.empty_like(self.below)
        self._upwards = costs.lost.transpose(1, 0, 2).copy()
        for node in reversed(top_down(parents)):
            self._price(node)
            if self.parents[node] != NO_PARENT:
                self.children[self.parents[node]].append(node)

    def prune(self, node: int) -> int:
        """Cut off a subtree with its parent, and return the sibling that takes their place."""
        joint = self.parents[node]
        (sibling,) = (child for child in self.children[joint] if child != node)
        self._replace(joint, sibling)
        self._reprice(self.parents[sibling])
        return sibling

    def graft(self, node: int, sibling: int) -> None:
        """Put a pruned subtree back, beside `sibling`."""
        joint = self.parents[node]
        self._replace(sibling, joint)
        self.parents[sibling], self.children[joint] = joint, [node, sibling]
        self._reprice(joint)

    def places(self, node: int, near: int, reach: int) -> dict[int, int]:
        """The tree's bits with the pruned `node` beside each node up to `reach` from `near`."""
        line = {ancestor: steps for steps, ancestor in enumerate(lineage(self.parents, near))}
        root = next(reversed(line))
        self.above[root] = self.costs.alone
        bits, waiting = {}, [(root, line[root])]
        for place, steps in waiting:
            if steps <= reach:
                bits[place] = _least_sum(self.above[place], self.below[place], self.below[node])
            pair = self.children[place]
            for child, other in zip(pair, reversed(pair), strict=True):
                if child in line or steps < reach:
                    _pass(self.costs.lost, self.above[place], self.below[other], self.above[child])
                    waiting.append((child, line.get(child, steps + 1)))
        return bits

    def choices(self) -> tuple[Ints, Ints]:
        """Each lost node's text in each block, and every node's bits."""
        costs, blocks = self.costs, np.arange(self.below.shape[2])
        texts = np.zeros((len(self.parents), len(blocks)), np.int64)
        bits = np.zeros(len(self.parents), np.int64)
        for node in top_down(np.array(self.parents)):
            parent = self.parents[node]
            if not self.children[node]:
                bits[node] = self.below[node, texts[parent], blocks].sum()
                continue
            own = costs.alone if parent == NO_PARENT else costs.lost[texts[parent], :, blocks].T
            texts[node] = (own + self.below[self.children[node]].sum(axis=0)).argmin(axis=0)
            bits[node] = own[texts[node], blocks].sum()
        return texts[len(costs.surviving) :], bits

    def _replace(self, old: int, new: int) -> None:
        parent = self.parents[new] = self.parents[old]
        if parent != NO_PARENT:
            self.children[parent][self.children[parent].index(old)] = new

    def _reprice(self, node: int) -> None:
        for ancestor in lineage(self.parents, node):
            self._price(ancestor)

    def _price(self, node: int) -> None:
        if self.children[node]:
            left, right = self.children[node]
            _pass(self._upwards, self.below[left], self.below[right], self.below[node])


@kernel
def _pass(edge: Ints, first: Ints, second: Ints, out: Ints) -> None:
    """Carry costs over an edge: out[t] = min over s of first[s] + second[s] + edge[s, t]."""
    n_texts, n_blocks = out.shape
    for t in range(n_texts):
        for block in range(n_blocks):
            out[t, block] = NEVER
        for s in range(n_texts):
            for block in range(n_blocks):
                bits = np.int32(first[s, block] + second[s, block] + edge[s, t, block])
                out[t, block] = min(out[t, block], bits)


@kernel
def _least_sum(first: Ints, second: Ints, third: Ints) -> int:
    """The sum over blocks of the least, over texts, of three costs together."""
    total = 0
    for block in range(first.shape[1]):
        least = NEVER
        for t in range(len(first)):
            least = min(least, first[t, block] + second[t, block] + third[t, block])
        total += least
    return total
