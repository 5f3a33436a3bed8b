"""Does the stated FDR hold when nothing has changed, and is anything found when something has?

The noise is GSE20300's own. A draw takes 2,000 of its genes and labels them afresh.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import studies

import cssam
from benchmarks.measure import Measurement
from cssam.core.result import Result

DRAWS, GENES, PERMUTATIONS = 400, 2_000, 200
LEVELS = (0.05, 0.15)
# The standard deviation, in log2, of a batch's or a subject's effect on each gene.
NUISANCE_EFFECT = 1.0


@dataclass(frozen=True)
class Draw:
    expression: pd.DataFrame
    proportions: pd.DataFrame
    is_case: np.ndarray
    covariates: pd.DataFrame | None = None
    block: pd.Series | None = None

    def analyze(self, **settings) -> Result:
        groups = pd.Series(np.where(self.is_case, "case", "control"), self.expression.index)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return cssam.analyze(
                self.expression.T,
                self.proportions,
                groups,
                "control",
                covariates=self.covariates,
                block=self.block,
                permutations=PERMUTATIONS,
                **settings,
            )


def shuffled(study, rng: np.random.Generator) -> Draw:
    genes = rng.choice(study.expression.shape[1], GENES, replace=False)
    return Draw(study.expression.iloc[:, genes], study.proportions, rng.permutation(study.is_case))


def labels_following(trait: np.ndarray, noise: float, cases: int, rng) -> np.ndarray:
    liability = (trait - trait.mean()) / trait.std() + rng.normal(0, noise, len(trait))
    return liability >= np.sort(liability)[-cases]


def following_neutrophils(study, rng: np.random.Generator) -> Draw:
    share = study.proportions["Neutrophils"].to_numpy()
    is_case = labels_following(share, 0.4, study.is_case.sum(), rng)
    return replace(shuffled(study, rng), is_case=is_case)


def shifted_by(draw: Draw, levels: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    effects = rng.normal(0, NUISANCE_EFFECT, (levels.max() + 1, draw.expression.shape[1]))
    return draw.expression + effects[levels]


def with_batch(draw: Draw, batch: np.ndarray, rng: np.random.Generator) -> Draw:
    covariates = pd.DataFrame({"batch": np.array(["a", "b"])[batch]}, draw.expression.index)
    return replace(draw, expression=shifted_by(draw, batch, rng), covariates=covariates)


def with_subjects(draw: Draw, rng: np.random.Generator) -> Draw:
    """Pair each case with a control. The groups must be of one size."""
    subject = np.empty(len(draw.is_case), int)
    for members in (draw.is_case, ~draw.is_case):
        subject[members] = rng.permutation(members.sum())
    block = pd.Series(subject, draw.expression.index, name="subject")
    return replace(draw, expression=shifted_by(draw, subject, rng), block=block)


def halves(samples: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(samples) % 2


def following_batch(study, rng: np.random.Generator) -> Draw:
    batch = halves(len(study.is_case), rng)
    is_case = labels_following(batch, 1.0, study.is_case.sum(), rng)
    return with_batch(replace(shuffled(study, rng), is_case=is_case), batch, rng)


def paired(study, rng: np.random.Generator) -> Draw:
    is_case = halves(len(study.is_case), rng) == 1
    return with_subjects(replace(shuffled(study, rng), is_case=is_case), rng)


NULL_CASES: dict[str, Callable[..., Draw]] = {
    "shuffled": shuffled,
    "following neutrophils": following_neutrophils,
    "following a batch": following_batch,
    "paired": paired,
}


def false_calls(case: str, draws: int = DRAWS, **settings) -> Iterator[Measurement]:
    study = studies.kidney()
    summaries = pd.concat(
        NULL_CASES[case](study, np.random.default_rng(draw)).analyze(seed=draw, **settings).summary
        for draw in range(draws)
    )
    for level in LEVELS:
        any_call = summaries.assign(called=summaries[f"genes_at_{level}"] > 0)
        shares = any_call.groupby(["test", "cell_type", "direction"], sort=False).called.mean()
        for test, lists in shares.groupby("test", sort=False):
            what = f"{case}, {test} at {level}: draws with a call"
            yield Measurement(f"{what}, mean of lists", lists.mean(), "", f"<= {level}")
            yield Measurement(
                f"{what}, worst list", lists.max(), "", f"<= {1.5 * level + 0.02:.3f}"
            )
    least = summaries.p_study_wide.to_numpy().reshape(draws, -1).min(axis=1)
    yield Measurement(f"{case}: study-wide p <= 0.05", (least <= 0.05).mean(), "", "<= 0.075")


def run() -> Iterator[Measurement]:
    for case in NULL_CASES:
        yield from false_calls(case)
