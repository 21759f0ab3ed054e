"""Branch and bound: the best subsets of each size, without fitting them all.

Start from the model with every term, and decide one term per level: keep it, or drop it.
Dropping never lowers the deviance, so a node that cannot beat the best subsets known is cut
off with all that lies below it. The nodes of a level are handled together, as stacked arrays.

In a linear model nothing is refitted. With coefficients b and A, the inverse of X'X, dropping
columns D adds b[D]' inverse(A[D, D]) b[D] to the RSS, and one elimination updates b and A.
From those two, ``bounds`` tells the least that any later drops can cost.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labkit.display import progress
from labkit.models.families import Array
from labkit.selection.searches.bounds import by_term, exceeds_budget, running
from labkit.selection.searches.candidates import Solved
from labkit.selection.searches.leaderboard import Leaderboard
from labkit.selection.searches.scope import Scope

BATCH_CELLS = 250_000  # a larger batch of nodes is split, which bounds the memory
MOST_REFITTED = 500  # in a batch, so that the progress bar keeps moving
MANY_CELLS = 30_000  # in a batch this large, the tighter bound repays its cost


class Nodes(NamedTuple):
    """N models, each of the terms kept so far and all those not yet decided."""

    level: int  # how many terms are decided
    members: Array  # (N, terms)
    deviance: Array  # (N,)
    rank: Array  # (N,)
    viable: Array  # (N, undecided terms + 1) whether 0, 1, 2, ... more drops might still win
    coef: Array  # (N, m) b for the m undecided columns; m is 0 while models are refitted
    inverse: Array  # (N, m, m) their block of A

    @property
    def sizes(self) -> Array:
        """Each node's number of terms after 0, 1, 2, ... more drops."""
        return self.members.sum(axis=1)[:, None] - np.arange(self.viable.shape[1])

    def take(self, rows: slice | Array) -> "Nodes":
        return Nodes(self.level, *(array[rows] for array in self[1:]))


class Tree:
    """The search over the ``free`` terms of a scope. The others are in every subset."""

    def __init__(self, scope: Scope, free: Array, board: Leaderboard) -> None:
        candidates = scope.candidates
        full = candidates.solve(np.ones(len(scope.terms), bool))
        needs = np.zeros((len(full.members),) * 2, bool)  # term i is only ever in with j
        for term, inner in scope.margins.items():
            needs[term, list(inner)] = True
        self.candidates, self.full, self.needs, self.board = candidates, full, needs, board
        deviance, rank = candidates.neighbours(full, free)
        widths = candidates.widths[free]
        can_update = (full.rank - rank == widths) & np.isin(free, self._well_conditioned())
        # Deciding the terms that matter most first cuts off the most. Wide ones go before
        # them, to keep A small, and those that need refitting go first of all.
        ranking = np.lexsort((-deviance, needs[free].sum(axis=1), widths <= 30, can_update))
        self.order, self.widths = free[ranking], widths[ranking]
        self.first_costs = deviance[ranking] - full.deviance
        self.refitted = int(np.sum(~can_update))

        updated = self.order[self.refitted :]
        term_of = np.repeat(updated, candidates.widths[updated])
        self.columns = np.nonzero(updated[:, None] == candidates.term_of)[1]
        # Rescale so that each term's block of A is the identity, and its cost is sum(b^2).
        root = full.inverse_root[np.searchsorted(full.columns, self.columns)]
        blocks = np.where(term_of[:, None] == term_of, root @ root.T, 0)
        self.rescale = np.linalg.inv(np.linalg.cholesky(blocks))
        # A only shrinks as terms are dropped, so the full model's eigenvalues serve every node.
        inverse = self._undecided(full)[1]
        firsts = np.flatnonzero(np.diff(term_of, prepend=-1))
        largest = [np.linalg.eigvalsh(inverse[k:, k:])[-1] for k in firsts[1:]]
        self.eigenvalues = [np.inf] * (self.refitted + 1) + largest + [1.0]  # by level

        viable, empty = np.ones((1, len(free) + 1), bool), np.empty((1, 0, 0))
        deviance, rank = np.array([full.deviance]), np.array([full.rank])
        self.root = Nodes(0, full.members[None], deviance, rank, viable, np.empty((1, 0)), empty)

    def _well_conditioned(self) -> Array:
        """The terms that can be dropped from a linear model by updating it, with no refit."""
        full, x, term_of = self.full, self.candidates.x, self.candidates.term_of
        if not self.candidates.family.is_linear:
            return np.arange(0)
        centred = x[self.board.problem.design.widths[0] :, full.columns]  # row 0 is the mean
        inflation = (full.inverse_root**2).sum(axis=1) * (centred**2).sum(axis=0)
        return np.setdiff1d(term_of, term_of[full.columns[inflation > 1e7]])

    def search(self) -> None:
        """Fill the leaderboard: quickly with good subsets, and then exactly."""
        self._guess()
        # Each waiting batch carries its share of the whole search, for the progress bar.
        waiting, done = [(self.root, 1.0)], 0.0
        with progress(None, "Best subsets", total=1000) as bar:
            while waiting:
                nodes, share = waiting.pop()
                batches = self._expand(nodes)
                count = sum(len(batch.rank) for batch in batches)
                waiting += [(batch, share * len(batch.rank) / count) for batch in batches]
                done += 0 if batches else share
                bar.update(int(1000 * done) - bar.n)

    def _expand(self, nodes: Nodes) -> list[Nodes]:
        """The children that can still win, in batches that are small and quick, the first last."""
        if nodes.level == len(self.order):
            self.board.enter(nodes.members, nodes.deviance, nodes.rank)
            return []
        nodes = self._branch(nodes, self._can_win)
        if nodes.inverse.size > MANY_CELLS:
            nodes = self._tighten(nodes)
        cells = self.widths[nodes.level :].sum() ** 2 + 50  # for each node, roughly
        most = BATCH_CELLS // cells + 1 if nodes.level >= self.refitted else MOST_REFITTED
        return [nodes.take(slice(k, k + most)) for k in range(0, len(nodes.rank), most)][::-1]

    def _guess(self) -> None:
        """Go down the tree with only the few nodes for each size that look most promising."""
        most = 40 * BATCH_CELLS // (len(self.order) * len(self.columns) ** 2 + 1) + 1
        count = min(self.board.nbest, most)

        def likeliest(nodes: Nodes, allowed: Array) -> Array:
            guess = running(nodes.deviance, np.sort(self._costs(nodes)))
            by_size = np.full((nodes.members.shape[1] + 1, len(guess)), np.inf)
            by_size[nodes.sizes, np.arange(len(guess))[:, None]] = guess
            by_size[:, ~allowed] = np.inf
            last = np.sort(by_size)[:, :count][:, -1:]
            leading = (by_size <= last) & (by_size < np.inf)
            leading &= leading.cumsum(axis=1) <= count  # there can be many ties
            return leading.max(axis=0)

        nodes = self.root
        for _ in progress(self.order, "Guessing good subsets"):
            nodes = self._branch(nodes, likeliest)
            if not len(nodes.rank):  # marginality and max_size have ruled out all that it kept
                return
        self.board.enter(nodes.members, nodes.deviance, nodes.rank)

    def _branch(self, nodes: Nodes, choose: Callable[[Nodes, Array], Array]) -> Nodes:
        """Keep and drop the next term in every node, and return the children that are chosen."""
        level, count = nodes.level, len(nodes.rank)
        if level == self.refitted:
            solved = [self.candidates.solve(m) if not m.all() else self.full for m in nodes.members]
            coef, inverse = map(np.array, zip(*map(self._undecided, solved)))
            nodes = nodes._replace(coef=coef, inverse=inverse)
        members = np.concatenate([nodes.members, nodes.members])
        members[count:, self.order[level]] = False
        viable = np.concatenate([nodes.viable[:, :-1], nodes.viable[:, 1:]])
        allowed = self._allowed(members, level)

        width = 0 if level < self.refitted else self.widths[level]
        cross, rest = nodes.inverse[:, :width, width:], nodes.coef[:, width:]
        own, pivot_inverse = nodes.coef[:, :width], np.linalg.inv(nodes.inverse[:, :width, :width])
        multipliers, weighted = pivot_inverse @ cross, np.einsum("nij,nj->ni", pivot_inverse, own)
        deviance, rank = nodes.deviance + np.vecdot(own, weighted), nodes.rank - width
        if level < self.refitted:
            new = allowed[count:]
            deviance[new], rank[new] = self.candidates.scores(members[count:][new], self.full)
        deviance, rank = np.append(nodes.deviance, deviance), np.append(nodes.rank, rank)
        coef = np.concatenate([rest, rest - np.einsum("ni,nij->nj", weighted, cross)])

        # Updating A is the expensive part, so it waits until the children are chosen.
        children = Nodes(level + 1, members, deviance, rank, viable, coef, np.empty((2 * count, 0)))
        rows = np.flatnonzero(choose(children, allowed))
        inverse, dropping = nodes.inverse[rows % count, width:, width:], rows[rows >= count] - count
        change = np.einsum("nki,nkj->nij", cross[dropping], multipliers[dropping])
        inverse[len(rows) - len(dropping) :] -= change
        return children.take(rows)._replace(inverse=inverse)

    def _undecided(self, model: Solved) -> tuple[Array, Array]:
        """A solved model's b and A, for the columns that need no refitting."""
        rows = np.searchsorted(model.columns, self.columns)
        root = self.rescale @ model.inverse_root[rows]
        return self.rescale @ model.coef[rows], root @ root.T

    def _allowed(self, members: Array, level: int) -> Array:
        """Which children are small enough, respect marginality, and have no redundant term."""
        kept = members.copy()
        kept[:, self.order[level + 1 :]] = False
        allowed = kept.sum(axis=1) <= self.board.max_size
        if self.needs.any():
            allowed &= ~(kept @ self.needs & ~members).any(axis=1)
        if level < self.refitted and self.full.rank < len(self.candidates.term_of):
            for i in np.flatnonzero(allowed[: len(kept) // 2]):
                allowed[i] = not self.candidates.has_redundant(kept[i], self.order)
        return allowed

    def _costs(self, nodes: Nodes) -> Array:
        """(N, undecided terms) roughly what dropping each of them would add to the deviance."""
        if nodes.level <= self.refitted:
            return np.tile(self.first_costs[nodes.level :], (len(nodes.rank), 1))
        return by_term(nodes.coef**2, self.widths[nodes.level :])

    def _can_win(self, nodes: Nodes, allowed: Array) -> Array:
        """Rule out sizes by the quick bound, and mark the nodes that go on."""
        costs = self._costs(nodes) / self.eigenvalues[nodes.level]
        nodes.viable[:] &= running(nodes.deviance, np.sort(costs)) < self.board.to_beat[nodes.sizes]
        return allowed & self._is_promising(nodes)

    def _tighten(self, nodes: Nodes) -> Nodes:
        """The nodes that can still win after the tighter bound."""
        rows, drops = np.nonzero(nodes.viable)
        budget = self.board.to_beat[nodes.sizes[rows, drops]] - nodes.deviance[rows]
        largest, widths = self.eigenvalues[nodes.level], self.widths[nodes.level :]
        lost = exceeds_budget(nodes.coef[rows], nodes.inverse[rows], largest, widths, drops, budget)
        nodes.viable[rows[lost], drops[lost]] = False
        return nodes.take(self._is_promising(nodes))

    def _is_promising(self, nodes: Nodes) -> Array:
        """Whether each node might yet lead to a best subset of some size, or by a criterion."""
        promising = nodes.viable.max(axis=1)
        if self.widths.max() > 1 or self.refitted:
            # A factor saves more penalty than a number, so a subset can have the lowest AIC
            # without leading its size. It would drop the terms that cost least per column.
            costs = self._costs(nodes) / self.eigenvalues[nodes.level]
            widths = self.widths[nodes.level :]
            cheapest = np.argsort(costs / widths)
            deviance = running(nodes.deviance, np.take_along_axis(costs, cheapest, axis=1))
            rank = running(nodes.rank, -widths[cheapest])
            for name, loss in self.board.losses(deviance, rank).items():
                promising |= (loss < self.board.records.get(name, np.inf)).any(axis=1)
        return promising
