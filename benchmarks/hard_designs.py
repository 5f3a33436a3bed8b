"""Studies with no true change, each hard in its own way, and a way to plant one in them.

The noise is real: GSE20300's, or for repeated subjects that of the COVID-19 cohort from Bonn.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import donors
import numpy as np
import pandas as pd
import studies

import cssam
from cssam.core.result import Result

GENES, PERMUTATIONS = 2_000, 200
# The standard deviation, in log2, of a batch's, a subject's or a main effect on each gene.
NUISANCE_EFFECT = 1.0


@dataclass(frozen=True)
class Draw:
    expression: pd.DataFrame
    """Samples x genes."""
    proportions: pd.DataFrame
    columns: dict[str, np.ndarray]
    """Of the sample table. The tested term is `x`, or `x:time`."""
    design: dict = field(default_factory=lambda: {"formula": "~ x"})

    @property
    def term(self) -> np.ndarray:
        x = self.columns["x"]
        return (x - x.mean()) * (self.columns["time"] - 0.5) if "time" in self.columns else x

    def analyze(self, **settings) -> Result:
        usual = {"values": "log2", "permutations": PERMUTATIONS, "threads": 1, **self.design}
        samples = pd.DataFrame(self.columns, self.expression.index)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return cssam.analyze(
                self.expression.T, self.proportions, samples=samples, **usual | settings
            )

    def planted(self, cell_type: str, changes: np.ndarray) -> Draw:
        """Each gene moves by its change, in log2 per unit of the term, inside the cell type."""
        exposure = self.term * self.proportions[cell_type]
        return replace(self, expression=self.expression + np.outer(exposure, changes))


kidney = cache(studies.kidney)


def shuffled(rng: np.random.Generator, cases: int = 15) -> Draw:
    study = kidney()
    genes = rng.choice(study.expression.shape[1], GENES, replace=False)
    x = (rng.permutation(len(study.is_case)) < cases).astype(int)
    return Draw(study.expression.iloc[:, genes], study.proportions, {"x": x})


def larger(
    rng: np.random.Generator,
    samples: int = 104,
    cases: int = 52,
    case_spread: np.ndarray | float = 1,
) -> Draw:
    """New samples: random blends of the real ones' residuals, with a quarter of fresh noise."""
    real = shuffled(rng)
    shares, values = real.proportions.to_numpy(), real.expression.to_numpy()
    solver = np.linalg.pinv(shares)
    rest = values - shares @ solver @ values
    freedom = len(shares) - shares.shape[1]
    new = shares[rng.integers(len(shares), size=samples)] * rng.lognormal(
        0, 0.15, (samples, shares.shape[1])
    )
    new /= new.sum(axis=1, keepdims=True)
    noise = rng.normal(size=(samples, len(rest))) @ rest * (0.75 / freedom) ** 0.5
    noise += rng.normal(size=noise.shape) * (0.25 * (rest**2).sum(axis=0) / freedom) ** 0.5
    x = (rng.permutation(samples) < cases).astype(int)
    noise[x == 1] *= case_spread
    names = [f"s{number}" for number in range(samples)]
    return Draw(
        pd.DataFrame(new @ solver @ values + noise, names, real.expression.columns),
        pd.DataFrame(new, names, real.proportions.columns),
        {"x": x},
    )


def liability(trait: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    return np.asarray((trait - trait.mean()) / trait.std() + rng.normal(0, noise, len(trait)))


def highest(values: np.ndarray, count: int) -> np.ndarray:
    return (values >= np.sort(values)[-count]).astype(int)


def following_neutrophils(rng: np.random.Generator) -> Draw:
    draw = shuffled(rng)
    x = highest(liability(draw.proportions["Neutrophils"], 0.4, rng), 15)
    return replace(draw, columns={"x": x})


def shifted_by(draw: Draw, levels: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    effects = rng.normal(0, NUISANCE_EFFECT, (levels.max() + 1, draw.expression.shape[1]))
    return draw.expression + effects[levels]


def with_batch(draw: Draw, batch: np.ndarray, rng: np.random.Generator) -> Draw:
    design = {"formula": "~ batch + x", "terms": ["x"]}
    return Draw(
        shifted_by(draw, batch, rng), draw.proportions, draw.columns | {"batch": batch}, design
    )


def with_subjects(draw: Draw, rng: np.random.Generator) -> Draw:
    """Pair each case with a control. The groups must be of one size."""
    subject = np.empty(len(draw.term), int)
    for side in (0, 1):
        subject[draw.term == side] = rng.permutation(len(subject) // 2)
    columns, design = draw.columns | {"subject": subject}, draw.design | {"block": "subject"}
    return Draw(shifted_by(draw, subject, rng), draw.proportions, columns, design)


def following_batches(rng: np.random.Generator) -> Draw:
    """Coded 1, 2 and 4. The cases crowd into the middle one, so no line allows for it."""
    batch = np.array([1, 2, 4])[rng.permutation(24) % 3]
    x = highest(liability(batch == 2, 1.0, rng), 12)
    return with_batch(replace(shuffled(rng), columns={"x": x}), batch, rng)


def paired(rng: np.random.Generator) -> Draw:
    return with_subjects(shuffled(rng, cases=12), rng)


def noisy_cases(rng: np.random.Generator, share: float = 1.0, fold: float = 2.0) -> Draw:
    """Ten cases against thirty, with a larger standard deviation in that share of the genes."""
    return larger(rng, 40, 10, np.where(rng.random(GENES) < share, fold, 1))


def trait(rng: np.random.Generator) -> Draw:
    return replace(shuffled(rng), columns={"x": rng.normal(0, 0.5, 24)})


def trait_following_neutrophils(rng: np.random.Generator) -> Draw:
    draw = shuffled(rng)
    return replace(draw, columns={"x": liability(draw.proportions["Neutrophils"], 0.6, rng) / 2})


def interaction(rng: np.random.Generator) -> Draw:
    """Unbalanced, with strong main effects: one in the whole tissue and one in neutrophils."""
    draw = larger(rng, 72, 30)
    time = highest(liability(draw.term, 3, rng), 36)
    draw = draw.planted("Neutrophils", rng.normal(0, 2 * NUISANCE_EFFECT, GENES))
    design = {"formula": "~ x * time", "terms": ["x:time"]}
    return Draw(
        shifted_by(draw, time, rng), draw.proportions, draw.columns | {"time": time}, design
    )


def interaction_in_subjects(rng: np.random.Generator) -> Draw:
    """Each of 24 subjects has one treatment, and a sample at each of two times."""
    draw, subject, time = larger(rng, 48), np.arange(48) // 2, np.arange(48) % 2
    columns = {"x": (subject < 10).astype(int), "time": time, "subject": subject}
    draw = replace(draw, expression=shifted_by(draw, subject, rng))
    design = {"formula": "~ x * time", "terms": ["x:time"], "block": "subject"}
    return Draw(shifted_by(draw, time, rng), draw.proportions, columns, design)


@cache
def bonn() -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    cohort = donors.load("covid_bonn")
    counts = sum(cohort.counts.values())
    logs = np.log2(1e6 * counts / counts.sum() + 1)[(counts >= 10).mean(axis=1) > 0.5]
    return logs.T, cohort.proportions, pd.factorize(cohort.samples["donor"])[0]


def nested_subjects(rng: np.random.Generator) -> Draw:
    logs, proportions, subject = bonn()
    x = rng.permutation(subject.max() + 1)[subject] % 2
    genes = rng.choice(logs.shape[1], GENES, replace=False)
    design = {"formula": "~ x", "block": "subject"}
    return Draw(logs.iloc[:, genes], proportions, {"x": x, "subject": subject}, design)


CASES: dict[str, Callable[[np.random.Generator], Draw]] = {
    "shuffled": shuffled,
    "following neutrophils": following_neutrophils,
    "batches coded 1, 2, 4": following_batches,
    "paired": paired,
    "104 samples": larger,
    "noisy cases": noisy_cases,
    "cases noisy in a fifth of genes": lambda rng: noisy_cases(rng, 0.2, 3.0),
    "trait": trait,
    "trait following neutrophils": trait_following_neutrophils,
    "interaction": interaction,
    "interaction in subjects": interaction_in_subjects,
    "nested subjects": nested_subjects,
}
