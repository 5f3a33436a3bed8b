"""Made-up mixtures of three cell types, whose proportions are known."""

import numpy as np
import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.settings import Study
from cssam.prepare.proportions.find import find_proportions

TYPES = ["A", "B", "C"]


def estimate(source, dataset, **settings):
    source = {key: str(value) if hasattr(value, "name") else value for key, value in source.items()}
    return find_proportions(Study(proportions=source, **settings), dataset)


def kinds(found):
    return {note.kind: note for note in found.notes}


def dataset_of(linear, symbols=None, **columns):
    symbols = pd.Series("" if symbols is None else symbols, linear.index)
    return Dataset(np.log2(linear), pd.DataFrame(columns, linear.columns), symbols)


def mixed_study():
    """Profiles in which genes 0-19 mark A, 20-39 B and 40-59 C; shares; and noisy mixtures."""
    rng = np.random.default_rng(1)
    levels = rng.lognormal(4, 0.5, (600, 1)) * np.ones(3)
    levels[:60] *= np.repeat(np.eye(3), 20, axis=0) * 10 + 0.02
    profiles = pd.DataFrame(levels / levels.mean(axis=0) * 100, columns=TYPES).rename("G{}".format)
    shares = pd.DataFrame(rng.dirichlet([5, 3, 2], 30), columns=TYPES).rename("s{}".format)
    return profiles, shares, profiles @ shares.T * rng.lognormal(0, 0.05, (600, 30))


def error(found, shares):
    return (found.fractions - shares).abs().max(axis=None)
