"""Read a dataset's config entry as a study."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from cssam.core.dataset import Dataset, Proportions
from cssam.core.names import find_name
from cssam.inference.design.build import build_design
from cssam.inference.design.factorial import factors_from_settings
from cssam.inference.design.study import Design, Study
from cssam.methods.registry import TESTS


def design_from_settings(
    dataset: Dataset, proportions: Proportions | None, settings: Mapping[str, Any]
) -> Design:
    def column(name: str) -> pd.Series:
        return dataset.samples[find_name(name, dataset.samples.columns, "sample columns")]

    group, block, factors = (settings.get(key) for key in ("group", "block", "factors"))
    covariates = [column(name) for name in settings.get("covariates", [])]
    study = Study(
        expression=dataset.expression,
        symbols=dataset.symbols,
        unlogged=dataset.unlogged,
        proportions=proportions,
        groups=column(group["column"]) if group else None,
        reference=group.get("reference") if group else None,
        contrasts=settings.get("contrasts"),
        factors=factors_from_settings(dataset.samples, factors) if factors else None,
        covariates=pd.concat(covariates, axis=1) if covariates else None,
        block=column(block) if block else None,
        tests=settings.get("tests"),
        top_variable=settings.get("top_variable"),
        scale=settings.get("scale", "log2"),
        options={name: settings[name] for name in TESTS if name in settings},
    )
    return build_design(study)
