"""How to speak of a contrast: two groups, the slope on a number, or an interaction."""

from dataclasses import dataclass

import pandas as pd

from cssam.report.terms import Measure, count_of, in_words

SIDES = ("reference", "case")
LONGEST_POOLED_NAME = 36


@dataclass(frozen=True)
class Contrast:
    """Two groups, either of which may pool several levels."""

    name: str
    samples: pd.DataFrame
    """Its rows of the groups table, by sample."""

    def members(self, side: str) -> pd.DataFrame:
        return self.samples[self.samples["group"] == side]

    def side(self, side: str) -> str:
        """A name that is true of every sample on that side."""
        levels = list(self.members(side)["level"].unique())
        pooled = " + ".join(levels)
        if len(levels) == 1 or len(pooled) <= LONGEST_POOLED_NAME:
            return pooled
        return f"the {len(levels)} {'other' if side == 'reference' else 'case'} groups"

    @property
    def design(self) -> str:
        """What was set against what, to follow "We tested"."""
        case, reference = (self._levels(self.members(side)) for side in reversed(SIDES))
        return f"the difference between {case} and {reference}"

    @property
    def differs(self) -> str:
        return f"differ between {self.side('case')} and {self.side('reference')}"

    def change(self, direction: str) -> str:
        """What "up" or "down" means, to follow a gene's name."""
        return f"{'higher' if direction == 'up' else 'lower'} in {self.side('case')}"

    def unit(self, measure: Measure) -> str:
        return f"{measure.effect}, {self.side('case')} against {self.side('reference')}"

    def shift(self, reference: float, case: float) -> str:
        """A row of the composition table."""
        return f"{case:.1%} against {reference:.1%}"

    @staticmethod
    def _levels(samples: pd.DataFrame) -> str:
        sizes = samples["level"].value_counts(sort=False)
        listed = in_words(f"{level} (n = {size})" for level, size in sizes.items())
        return listed if len(sizes) == 1 else f"the pool of {listed}"


class Weighted(Contrast):
    """Levels that count unequally, as genotypes do in an additive effect."""

    def unit(self, measure: Measure) -> str:
        return f"{measure.effect} per unit of {self.name}"

    def shift(self, reference: float, case: float) -> str:
        return f"{100 * (case - reference):+.2g} percentage points per unit"


class Slope(Weighted):
    def side(self, side: str) -> str:
        return f"{self.name} {'above' if side == 'case' else 'below'} its mean"

    @property
    def design(self) -> str:
        values = self.samples["value"]
        span = f"from {values.min():.4g} to {values.max():.4g}"
        return f"the slope on {self.name}, which ran {span} in {count_of(len(values), 'sample')}"

    @property
    def differs(self) -> str:
        return f"change with {self.name}"

    def change(self, direction: str) -> str:
        return f"{'rising' if direction == 'up' else 'falling'} with {self.name}"


class Interaction(Contrast):
    def side(self, side: str) -> str:
        return f"samples weighted {'up' if side == 'case' else 'down'}"

    @property
    def design(self) -> str:
        return (
            f"the interaction {self.name} (how the effect of one term depends on the other) in "
            f"{count_of(len(self.samples), 'sample')}"
        )

    @property
    def differs(self) -> str:
        return f"show the interaction {self.name}"

    def change(self, direction: str) -> str:
        return f"with a {'positive' if direction == 'up' else 'negative'} interaction"

    def unit(self, measure: Measure) -> str:
        return f"difference between the effects, as {measure.effect}"

    def shift(self, reference: float, case: float) -> str:
        return f"{100 * (case - reference):+.2g} percentage points"


def contrasts_in(groups: pd.DataFrame) -> dict[str, Contrast]:
    return {
        str(name): _kind(rows)(str(name), rows.set_index("sample"))
        for name, rows in groups.groupby("contrast", sort=False)
    }


def _kind(rows: pd.DataFrame) -> type[Contrast]:
    numbers = pd.to_numeric(rows["level"], errors="coerce").notna().all()
    kinds = {
        "groups": Contrast,
        "slope": Slope if numbers else Weighted,
        "interaction": Interaction,
    }
    return kinds[rows["kind"].iloc[0]]
