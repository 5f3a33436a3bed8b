"""The second step: read and normalise the expression."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cssam.core.dataset import Dataset
from cssam.core.settings import Study
from cssam.io.sources import Sources
from cssam.prepare.load import dataset_from_memory, load_dataset


def prepare_expression(
    study: Study,
    sources: Sources,
    expression: Any = None,
    samples: pd.DataFrame | None = None,
    symbols: pd.Series | Mapping[Any, str] | None = None,
) -> Dataset:
    """Match the samples, judge the scale of the values, and normalise them.

    Parameters
    ----------
    study : Study
        The settings, of which `select`, `values`, `normalize` and `as_published` matter here.
    sources : Sources
        What `fetch` returned.
    expression : pandas.DataFrame or anndata.AnnData, optional
        Features by samples, or an AnnData of samples, in place of the study's own files.
    samples : pandas.DataFrame, optional
        A row per sample of `expression`. An AnnData's `obs` serves by default.
    symbols : pandas.Series or dict, optional
        The gene symbol of each feature of `expression`.

    Returns
    -------
    Dataset
        Its `expression`, `samples`, `symbols` and `notes`.
    """
    if expression is None:
        return load_dataset(study, sources)
    return dataset_from_memory(expression, samples, study, symbols, sources)
