"""A stemma as the copying code holds it: a binary tree, with a number of copies on each edge.

Every witness is a leaf. Nodes that edges of no copies join are one manuscript. So a surviving
ancestor is a leaf on such an edge, and a fork of three is two forks with one between them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdltable.arrays import Ints
from mdltable.table.stemmata.forest import NO_PARENT, children_of, descendants, top_down
from mdltable.table.stemmata.sets import first_member


@dataclass(frozen=True, eq=False)
class Tree:
    """The two children of each node: n leaves, which have -1, then n − 1 forks, the root last.

    An edge has the number of the node below it.
    """

    children: Ints

    @property
    def n_leaves(self) -> int:
        """The number of witnesses."""
        return (len(self.children) + 1) // 2

    @cached_property
    def parents(self) -> Ints:
        """Each node's parent."""
        parents = np.full(len(self.children), NO_PARENT)
        parents[self.children[self.n_leaves :]] = np.arange(self.n_leaves, len(parents))[:, None]
        return parents

    @cached_property
    def order(self) -> Ints:
        """The nodes in preorder."""
        children, waiting, order = self.children.tolist(), [len(self.children) - 1], []
        while waiting:
            order.append(node := waiting.pop())
            waiting += children[node] if node >= len(children) / 2 else ()
        return np.array(order)

    @cached_property
    def clades(self) -> list[int]:
        """The set of witnesses below each node."""
        return descendants(self.parents, self.n_leaves)

    @cached_property
    def sizes(self) -> Ints:
        """The number of witnesses below each node."""
        return np.array([clade.bit_count() for clade in self.clades])

    def outside(self, node: int) -> Ints:
        """The nodes that are neither this one nor below it."""
        start = int(np.argmax(self.order == node))
        return np.delete(self.order, slice(start, start + 2 * self.sizes[node] - 1))

    def rerooted(self, node: int) -> tuple["Tree", Ints]:
        """The tree with its root on the edge above `node`, and where each edge was before.

        Both edges of the new root were the one above `node`. The old root's two edges become one,
        which was the one that does not lead to `node`.
        """
        parents, children, root = self.parents.tolist(), self.children.copy(), len(self.parents) - 1
        before = np.arange(len(children))
        path = [node]
        while parents[path[-1]] != root:
            path.append(parents[path[-1]])
        path.append(int(children[root].sum()) - path[-1])
        for below, turned, above in zip(path, path[1:], path[2:], strict=False):
            children[turned, int(children[turned, 1] == below)] = above
            before[turned] = below
        children[root] = path[:2]
        return Tree(children), before

    def contracted(self, generations: Ints) -> Ints:
        """The parents of the manuscripts: the witnesses in their order, then the lost ones."""
        n, above, copies = self.n_leaves, self.parents.tolist(), generations.tolist()
        order = self.order.tolist()
        top = list(range(len(order)))
        for node in order[1:]:
            top[node] = node if copies[node] else top[above[node]]
        manuscript, parents = {top[leaf]: leaf for leaf in range(n)}, [NO_PARENT] * n
        for node in (node for node in order if top[node] == node):
            exemplar = NO_PARENT if node == order[0] else manuscript[top[above[node]]]
            for _ in range(0 if node == order[0] else copies[node] - 1):
                parents.append(exemplar)
                exemplar = len(parents) - 1
            if node not in manuscript:
                manuscript[node] = len(parents)
                parents.append(exemplar)
            parents[manuscript[node]] = exemplar
        return np.array(parents)


def resolved(parents: Ints, n_witnesses: int) -> Tree:
    """Some binary tree that contracts to a stemma, whatever the numbers of its lost copies."""
    below, copies = descendants(parents, n_witnesses), children_of(parents.tolist())
    children, top = [(-1, -1)] * n_witnesses, dict[int, int]()
    for node in (node for node in reversed(top_down(parents)) if below[node]):
        lines = (copy for copy in copies[node] if below[copy])
        in_order = sorted(lines, key=lambda copy: first_member(below[copy]))
        first, *rest = [node] * (node < n_witnesses) + [top[copy] for copy in in_order]
        for other in rest:
            children.append((first, other))
            first = len(children) - 1
        top[node] = first
    return Tree(np.array(children))
