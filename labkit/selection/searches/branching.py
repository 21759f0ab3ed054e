"""Branch and bound: the best subsets of each size, without fitting them all.

Start from the model with every term, and decide one term per level: keep it, or drop it.
Dropping never lowers the deviance, so a node that cannot beat the best subsets known is cut
off with all that lies below it. The nodes of a level are handled together, as stacked arrays.

In a linear model nothing is refitted. With coefficients b and A, the inverse of X'X, dropping
columns D adds b[D]' inverse(A[D, D]) b[D] to the RSS, and one elimination updates b and A.
From those two, ``bounds`` tells the least that any later drops can cost.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from labkit.display import progress
from labkit.models.families import Array
from labkit.selection.searches.bounds import by_term, cannot_afford, running
from labkit.selection.searches.candidates import Candidates, Model
from labkit.selection.searches.leaderboard import Leaderboard

BATCH_CELLS = 250_000  # a larger batch of nodes is split, which bounds the memory
CROWD = 30_000  # with this many cells in a batch, the dearer bound repays its cost
FEW_COLUMNS = 8  # so near the bottom of the tree, it does not
LONG_SEARCH = 20_000  # nodes, after which more careful guesses are worth making


@dataclass(frozen=True)
class Nodes:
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
        arrays = self.members, self.deviance, self.rank, self.viable, self.coef, self.inverse
        return Nodes(self.level, *(array[rows] for array in arrays))


class Tree:
    """The search over the ``free`` terms of the model ``full``."""

    def __init__(
        self,
        candidates: Candidates,
        full: Model,
        free: Array,
        margins: dict[int, set[int]],
        board: Leaderboard,
    ) -> None:
        needs = np.zeros((len(full.members),) * 2, np.float32)  # term i is only ever in with j
        for term, inner in margins.items():
            needs[term, list(inner)] = 1
        self.candidates, self.full, self.needs, self.board = candidates, full, needs, board
        deviance, rank = candidates.neighbours(full, free)
        widths = candidates.widths[free]
        is_plain = (full.rank - rank == widths) & np.isin(free, candidates.well_conditioned(full))
        # Deciding the terms that matter most first cuts off the most. Wide ones go before
        # them, to keep A small, and those that need refitting go first of all.
        ranking = np.lexsort((-deviance, needs[free].sum(axis=1), widths <= 30, is_plain))
        self.order, self.widths = free[ranking], widths[ranking]
        self.first_costs = deviance[ranking] - full.deviance
        self.refitted = int(np.sum(~is_plain))

        plain = self.order[self.refitted :]
        owner = np.repeat(plain, candidates.widths[plain])
        self.columns = np.nonzero(plain[:, None] == candidates.owner)[1]
        # Rescale so that each term's block of A is the identity, and its cost is sum(b^2).
        spread = full.spread[np.searchsorted(full.columns, self.columns)]
        blocks = spread @ spread.T * (owner[:, None] == owner)
        self.rescale = np.linalg.inv(np.linalg.cholesky(blocks))
        # A only shrinks as terms are dropped, so the full model's eigenvalues serve every node.
        inverse = self._undecided(full)[1]
        firsts = np.flatnonzero(np.diff(owner, prepend=-1))
        largest = [np.linalg.eigvalsh(inverse[k:, k:])[-1] for k in firsts[1:]]
        self.eigenvalues = [np.inf] * (self.refitted + 1) + largest + [1.0]  # by level

        self.root = Nodes(
            0,
            full.members[None],
            np.array([full.deviance]),
            np.array([full.rank]),
            np.ones((1, len(free) + 1), bool),
            np.empty((1, 0)),
            np.empty((1, 0, 0)),
        )

    def search(self) -> None:
        """Fill the leaderboard: quickly with good subsets, and then exactly."""
        self._guess(self.board.nbest)
        # Each waiting batch carries its share of the whole search, for the progress bar.
        waiting, done, examined = [(self.root, 1.0)], 0.0, 0
        with progress(None, "Best subsets", total=1000) as bar:
            while waiting:
                nodes, share = waiting.pop()
                if examined < LONG_SEARCH <= examined + len(nodes.rank):
                    self._guess(self.board.nbest + 30)
                examined += len(nodes.rank)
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
        if nodes.inverse.size > CROWD and nodes.coef.shape[1] > FEW_COLUMNS:
            nodes = self._look_closer(nodes)
        cells = self.widths[nodes.level :].sum() ** 2 + 50
        if nodes.level < self.refitted:
            cells += len(self.candidates.y) // 4
        most = BATCH_CELLS // cells + 1
        return [nodes.take(slice(k, k + most)) for k in range(0, len(nodes.rank), most)][::-1]

    def _guess(self, count: int) -> None:
        """Go down the tree with only the ``count`` nodes for each size that look most promising."""
        count = min(count, 40 * BATCH_CELLS // (len(self.order) * len(self.columns) ** 2 + 1) + 1)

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
            nodes = replace(nodes, coef=coef, inverse=inverse)
        members = np.concatenate([nodes.members, nodes.members])
        members[count:, self.order[level]] = False
        viable = np.concatenate([nodes.viable[:, :-1], nodes.viable[:, 1:]])
        allowed = self._allowed(members, level)

        width = 0 if level < self.refitted else self.widths[level]
        link, rest = nodes.inverse[:, :width, width:], nodes.coef[:, width:]
        if level < self.refitted:
            deviance, rank, pull, moved = nodes.deviance.copy(), nodes.rank.copy(), link, rest
            new = allowed[count:]
            deviance[new], rank[new] = self.candidates.scores(members[count:][new], self.full)
        else:
            pivot, own = nodes.inverse[:, :width, :width], nodes.coef[:, :width]
            undo = 1 / pivot if width == 1 else np.linalg.inv(pivot)
            pull = undo * link if width == 1 else undo @ link
            deviance = nodes.deviance + np.einsum("ni,nij,nj->n", own, undo, own)
            rank, moved = nodes.rank - width, rest - np.einsum("ni,nij->nj", own, pull)
        deviance, rank = np.append(nodes.deviance, deviance), np.append(nodes.rank, rank)
        coef = np.concatenate([rest, moved])

        # Updating A is the dear part, so it waits until the children are chosen.
        children = Nodes(level + 1, members, deviance, rank, viable, coef, np.empty((2 * count, 0)))
        rows = np.flatnonzero(choose(children, allowed))
        inverse, dropping = nodes.inverse[rows % count, width:, width:], rows[rows >= count] - count
        left, right = link[dropping].transpose(0, 2, 1), pull[dropping]
        change = np.einsum("nik,nkj->nij", left, right) if width == 1 else left @ right
        inverse[len(rows) - len(dropping) :] -= change
        return replace(children.take(rows), inverse=inverse)

    def _undecided(self, model: Model) -> tuple[Array, Array]:
        """A solved model's b and A, for the columns that need no refitting."""
        rows = np.searchsorted(model.columns, self.columns)
        spread = self.rescale @ model.spread[rows]
        return self.rescale @ model.coef[rows], spread @ spread.T

    def _allowed(self, members: Array, level: int) -> Array:
        """Which children are small enough, respect marginality, and have no redundant term."""
        kept = members.copy()
        kept[:, self.order[level + 1 :]] = False
        allowed = kept.sum(axis=1) <= self.board.max_size
        if self.needs.any():
            allowed &= ~((kept.astype(np.float32) @ self.needs > 0) & ~members).any(axis=1)
        if level < self.refitted and self.full.rank < len(self.candidates.owner):
            for i in np.flatnonzero(allowed[: len(kept) // 2]):
                allowed[i] = not self.candidates.has_redundant(kept[i], self.order)
        return allowed

    def _costs(self, nodes: Nodes) -> Array:
        """(N, undecided terms) roughly what dropping each of them would add to the deviance."""
        if nodes.level <= self.refitted:
            return np.tile(self.first_costs[nodes.level :], (len(nodes.rank), 1))
        return by_term(nodes.coef**2, self.widths[nodes.level :])

    def _can_win(self, nodes: Nodes, allowed: Array) -> Array:
        """Strike out the viable that the quick bound rules out, and mark the nodes that go on."""
        costs = self._costs(nodes) / self.eigenvalues[nodes.level]
        nodes.viable[:] &= running(nodes.deviance, np.sort(costs)) < self.board.to_beat[nodes.sizes]
        return allowed & self._is_promising(nodes)

    def _look_closer(self, nodes: Nodes) -> Nodes:
        """The nodes that have a hope left after the dearer bound."""
        rows, drops = np.nonzero(nodes.viable)
        budget = self.board.to_beat[nodes.sizes[rows, drops]] - nodes.deviance[rows]
        largest, widths = self.eigenvalues[nodes.level], self.widths[nodes.level :]
        lost = cannot_afford(nodes.coef[rows], nodes.inverse[rows], largest, widths, drops, budget)
        nodes.viable[rows[lost], drops[lost]] = False
        return nodes.take(self._is_promising(nodes))

    def _is_promising(self, nodes: Nodes) -> Array:
        """Whether each node might yet lead to a best subset of some size, or by AIC or BIC."""
        promising = nodes.viable.max(axis=1)
        if self.widths.max() > 1 or self.refitted:
            # A factor saves more penalty than a number, so a subset can have the lowest AIC
            # without leading its size. It would drop the terms that cost least per column.
            costs = self._costs(nodes) / self.eigenvalues[nodes.level]
            widths = self.widths[nodes.level :]
            cheapest = np.argsort(costs / widths)
            deviance = running(nodes.deviance, np.take_along_axis(costs, cheapest, axis=1))
            misfit = self.board.problem.criterion(deviance, 0, 0)
            rank = running(nodes.rank, -widths[cheapest])
            for penalty, record in self.board.records.items():
                promising |= (misfit + penalty * rank < record).any(axis=1)
        return promising
