"""The third step: read or estimate the cell proportions."""

from typing import Any

from cssam.core.dataset import Dataset, Proportions
from cssam.core.settings import Study
from cssam.io.sources import Sources
from cssam.prepare.proportions.find import find_proportions


def prepare_proportions(
    study: Study, sources: Sources, dataset: Dataset, proportions: Any = None, profiles: Any = None
) -> Proportions | None:
    """Read or estimate each sample's cell proportions, and each cell type's profile.

    Parameters
    ----------
    study : Study
        The settings, of which `proportions` and `profiles` matter here.
    sources : Sources
        What `fetch` returned.
    dataset : Dataset
        What `prepare_expression` returned.
    proportions : pandas.DataFrame or anndata.AnnData, optional
        Samples by cell types, or single cells to estimate from, in place of the study's source.
    profiles : pandas.DataFrame or anndata.AnnData, optional
        Features by cell types, or single cells, in place of the study's file.

    Returns
    -------
    Proportions or None
        Its `fractions`, `profiles` and `notes`. None if the study has no proportions.
    """
    if study.proportions is None and proportions is None:
        return None
    return find_proportions(study, dataset, sources, proportions, profiles)
