"""The joint test, as the permutation engine sees it."""

from collections.abc import Callable

import numpy as np

from cssam.methods.comparison import Comparison, Layout
from cssam.methods.gene_test import Fdr, GeneList, GeneTest
from cssam.methods.joint.composition import Models
from cssam.methods.joint.posterior import Posterior
from cssam.methods.joint.rates import list_rates, local_rates

LINEAR_FLOOR = 1 / 32
"""Of a gene's mean: linear values below it are raised to it, so that they have a log."""
NOTABLE = 0.1
"""The least probability at which a change, or a cell type as its place, is worth naming."""


class Joint(GeneTest):
    """A list per cell type, and a last one for a change in any."""

    costly = True

    @classmethod
    def obstacle(cls, layout: Layout) -> str | None:
        return super().obstacle(layout) if layout.two_groups else "it compares two groups"

    def __init__(self, comparison: Comparison) -> None:
        self.lists = (
            *map(GeneList, comparison.cell_types),
            GeneList(two_sided=False, in_gene_table=False),
        )
        self._comparison = comparison
        expression, is_case = comparison.expression, comparison.contrast > 0
        if not comparison.logged:
            floor = LINEAR_FLOOR * abs(expression).mean(axis=0) + np.finfo(float).tiny
            expression = np.log2(np.maximum(expression, floor))
        self._models = Models(
            expression, comparison.proportions, comparison.nuisance, is_case.sum()
        )
        self._statistics, self._up, self._down, self._changed = self._gather(
            is_case, lambda found: (found.statistics(), found.up, found.down, found.changed)
        )
        self._orders = np.argsort(-abs(self._statistics), axis=1, kind="stable")

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        # Always worked in float32, so the observed labelling is treated exactly as the null is.
        each = [self._gather(row > 0, lambda found: (found.statistics(),))[0] for row in labellings]
        return np.array(each, precision)

    def describe(self) -> dict[str, np.ndarray]:
        comparison, is_case = self._comparison, self._comparison.contrast > 0
        gathered = self._gather(
            is_case,
            lambda found: (found.up + found.down, found.effects(), found.changed, found.unplaced),
        )
        probability, effect, changed, unplaced = (values.astype(float) for values in gathered)
        # A group's own profiles are too unsteady to agree with `effect`, so the groups share a fit.
        pooled = np.linalg.pinv(comparison.proportions) @ comparison.expression
        expected = probability * effect
        if comparison.logged:
            reference = pooled - is_case.mean() * expected
            case = reference + expected
        else:
            reference = pooled / (1 + is_case.mean() * (2**expected - 1))
            case = reference * 2**expected
        return {
            "reference": reference,
            "case": case,
            "probability": np.minimum(probability, changed),
            "effect": effect,
            "probability_any": np.broadcast_to(changed, effect.shape),
            "rivals": name_rivals(probability, changed, unplaced, comparison.cell_types),
        }

    def refine(self, fdr: Fdr) -> tuple[Fdr, dict[str, np.ndarray]]:
        # A gene is taken to have changed only as far as both the model and relabelling say so.
        changed = np.minimum(self._changed, 1 - local_rates(fdr.both[-1], self._orders[-1]))
        belief = changed / np.maximum(self._changed, np.finfo(np.float32).tiny)
        both, up, down = (rates.copy() for rates in fdr)
        for row, order in enumerate(self._orders[:-1]):
            rises = self._statistics[row, order] > 0
            for rates, true, members in (
                (both, self._up[row] + self._down[row], order),
                (up, self._up[row], order[rises]),
                (down, self._down[row], order[~rises]),
            ):
                rates[row] = np.maximum(rates[row], list_rates(1 - belief * true, members))
        both[-1] = np.maximum(both[-1], list_rates(1 - changed, self._orders[-1]))
        return Fdr(both, up, down), {"fdr_any": np.broadcast_to(both[-1], both.shape)}

    def _gather(
        self, is_case: np.ndarray, pick: Callable[[Posterior], tuple[np.ndarray, ...]]
    ) -> list[np.ndarray]:
        """What `pick` takes from each part of the genes, for all. It is 0 where none varies."""
        wholes: list[np.ndarray] = []
        model, features = self._models.choose(is_case), len(self._comparison.features)
        for fit in model.fit(is_case):
            parts = pick(Posterior(fit, model.changes))
            wholes = wholes or [np.zeros((*each.shape[:-1], features), "f4") for each in parts]
            for whole, part in zip(wholes, parts, strict=True):
                whole[..., fit.genes] = part
        return wholes


def name_rivals(
    probability: np.ndarray, changed: np.ndarray, unplaced: np.ndarray, cell_types: tuple[str, ...]
) -> np.ndarray:
    """For each cell type that may carry a gene's change, the others that may carry it instead."""
    notable = changed >= NOTABLE
    placed = probability / np.maximum(changed, NOTABLE)
    in_doubt = notable & (placed >= NOTABLE) & (placed <= 1 - NOTABLE)
    rivals = np.full(placed.shape, "", object)
    for row, gene in zip(*np.nonzero(in_doubt), strict=True):
        others = np.flatnonzero(in_doubt[:, gene])
        rivals[row, gene] = ", ".join(cell_types[other] for other in others if other != row)
    rivals[:, notable & (unplaced > changed / 2)] = "all"
    return rivals
