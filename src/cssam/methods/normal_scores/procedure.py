"""The `normal_scores` test: its lists, its columns, and where its significance comes from."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cssam.inference.permute.samplers import count_labellings
from cssam.methods.comparison import Comparison
from cssam.methods.gene_test import Fdr, GeneList, GeneTest
from cssam.methods.normal_scores.folds import fold_changes
from cssam.methods.normal_scores.observed import Observed
from cssam.methods.normal_scores.options import read_options
from cssam.methods.normal_scores.profiles import Profiles, can_deconvolve
from cssam.methods.normal_scores.tails import (
    benjamini_hochberg,
    corrected_p,
    heaviness_of_core,
    normal_p,
    sidak,
)
from cssam.methods.normal_scores.whole_sample import WholeSample

# The observed labelling is one of the null's, so with fewer no FDR can reach 0.05.
FEWEST_RELABELLINGS = 20
# With less residual freedom, most relabellings point much the same way as the observed one.
LEAST_FREEDOM = 4


class NormalScores(GeneTest):
    needs_proportions = False
    needs_replicates = False
    needs_unlogged = True

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._options = options = read_options(comparison.options.get("normal_scores", {}))
        self._values = comparison.expression if comparison.unlogged is None else comparison.unlogged
        column = comparison.is_case - 0.5 if options.column is None else options.column
        self._whole = WholeSample(comparison, self._values, column, options.decreasing)
        self._profiles = None
        self.lists = (GeneList(),)
        if can_deconvolve(comparison):
            self._profiles = Profiles(comparison, options.decreasing)
            self.lists += tuple(map(GeneList, comparison.cell_types))
            self.thinning = 20  # each labelling ranks every profile anew
        self.relabelled = (
            options.significance == "auto"
            and self._whole.freedom >= LEAST_FREEDOM
            and _distinct_labellings(comparison) >= FEWEST_RELABELLINGS
        )
        self.notes = tuple(self._notes())

    def _notes(self) -> Iterator[str]:
        if self._options.linear and self._comparison.logged and self._options.column is None:
            yield "Took normal scores of the values as they were before any floor or log."
        if untested := self._values.shape[1] - len(self._whole.tested):
            yield f"Gave no normal score to {untested:,} feature(s) with too many missing values."
        if self._comparison.cell_types and not self._profiles:
            yield "Gave no normal scores by cell type, since the groups cannot be deconvolved."
        if not self.relabelled:
            why = "as asked" if self._options.significance == "sidak" else "for want of replicates"
            yield f"Took the significance of normal scores from p-values, not relabelling, {why}."
        if not self._whole.freedom and self._options.tails == "corrected":
            heaviness = heaviness_of_core(self._observed[0])
            if heaviness:
                yield (
                    f"The normal scores have heavy tails (t, {1 / heaviness:.2g} degrees of "
                    "freedom), so p-values are cautious. Only replicates can tell uneven noise "
                    "from many changed genes."
                )

    def statistics(self, labellings: np.ndarray, precision: type[np.floating]) -> np.ndarray:
        scores = np.zeros((len(labellings), len(self.lists), self._values.shape[1]), precision)
        scores[:, 0, self._whole.tested] = self._whole.scores(labellings, precision)
        if self._profiles:
            scores[:, 1:] = [self._profiles.scores(row, precision) for row in labellings]
        return scores

    def describe(self, is_case: np.ndarray) -> dict[str, np.ndarray]:
        options, observed, logged = self._options, self._observed, self._comparison.logged
        compared = True if options.compared is None else options.compared
        pairs = [np.array([_mean(self._values[side & compared]) for side in (~is_case, is_case)])]
        linear = not logged if options.linear is None else options.linear
        folds = [fold_changes(observed[0].ends(), self._values, linear)]
        if self._profiles:
            pairs += list(self._profiles.pairs(is_case, np.float64))
            folds += [
                fold_changes(each.ends(), pair, not logged)
                for each, pair in zip(observed[1:], pairs[1:], strict=True)
            ]
        fits = [(each.standardised, each.unit) for each in observed]
        return {
            "reference": np.array([pair[0] for pair in pairs]),
            "case": np.array([pair[1] for pair in pairs]),
            "fold_change": self._table(folds),
            "intensity": self._table([each.intensity for each in observed]),
            "difference": self._table([(fit.deviation + fit.centre) * unit for fit, unit in fits]),
            "centre": self._table([fit.centre * unit for fit, unit in fits]),
            "spread": self._table([fit.spread * unit for fit, unit in fits]),
            "gross_errors": self._gross_errors(),
        }

    def refine(self, fdr: Fdr) -> tuple[Fdr, dict[str, np.ndarray]]:
        p = self._p
        # The whole sample is one family of tests, and the cell types together are another.
        tests = np.full((len(p), 1), p[1:].size)
        tests[0] = len(self._whole.tested)
        p_sidak = sidak(p, tests * self._options.contrasts)
        if not self.relabelled:
            fdr = self.fdr_from_p
        source = "relabelling" if self.relabelled else "p-values"
        return fdr, {
            "p": p,
            "p_sidak": p_sidak,
            "called": (fdr.both if self.relabelled else p_sidak) <= self._options.level,
            "significance": np.full(p.shape, source, dtype=object),
        }

    @cached_property
    def _observed(self) -> list[Observed]:
        return [self._whole.observe(), *(self._profiles.observe() if self._profiles else [])]

    @cached_property
    def _p(self) -> np.ndarray:
        two_sided_p = corrected_p if self._options.tails == "corrected" else normal_p
        return self._table([two_sided_p(each) for each in self._observed])

    @cached_property
    def fdr_from_p(self) -> Fdr:
        scores = self._table([each.standardised.score for each in self._observed])
        up, down = (np.where(side, self._p / 2, 1) for side in (scores > 0, scores < 0))
        return Fdr(*(benjamini_hochberg(np.nan_to_num(p, nan=1)) for p in (self._p, up, down)))

    def _table(self, rows: list[np.ndarray]) -> np.ndarray:
        """Lists x features. The first row holds only the features that could be tested."""
        whole = np.full(self._values.shape[1], np.nan)
        whole[self._whole.tested] = rows[0]
        return np.vstack([whole, *rows[1:]])

    def _gross_errors(self) -> np.ndarray:
        names = np.full((len(self.lists), self._values.shape[1]), "", dtype=object)
        if self._whole.freedom:
            samples = np.array(self._comparison.samples)
            largest_p = sidak(self._options.level, 1 / self._values.size)
            flagged = self._whole.gross_errors(float(largest_p), self._options.tails == "corrected")
            for place in np.flatnonzero(flagged.any(axis=0)):
                names[0, self._whole.tested[place]] = ";".join(samples[flagged[:, place]])
        return names


def _distinct_labellings(comparison: Comparison) -> int:
    """A labelling and its mirror image give the same two-sided scores, so they count once."""
    sizes = np.bincount(comparison.blocks)
    cases = np.bincount(comparison.blocks, comparison.is_case)
    mirrored = np.all((2 * cases == sizes) | (cases == 0) | (cases == sizes))
    return count_labellings(comparison.is_case, comparison.blocks) // (2 if mirrored else 1)


def _mean(arrays: np.ndarray) -> np.ndarray:
    counts = np.count_nonzero(~np.isnan(arrays), axis=0)
    return np.nansum(arrays, axis=0) / np.where(counts, counts, np.nan)
