"""Refuse a design that cannot be fitted, and say what would mend it."""

import json

import numpy as np

from cssam.core.errors import InputError, name_some
from cssam.inference.design.contrasts import Contrast
from cssam.inference.design.covariates import nuisance_columns
from cssam.inference.permute.samplers import count_labellings
from cssam.methods.group_fits import Composition

# Proportions are rounded, so an exact dependence among them shows only to about this precision.
_COLLINEAR = 2e-3


def check_replicates(contrast: Contrast) -> None:
    for label, samples in _groups(contrast):
        if len(samples) < 2:
            raise InputError(
                f"'{label}' has only the sample {name_some(samples)}, and these tests need two in "
                "each group. Pool groups under `contrasts`, or use `tests: [normal_scores]`."
            )


def check_deconvolution(
    contrast: Contrast, proportions: np.ndarray, cell_types: tuple[str, ...]
) -> None:
    if problem := _deconvolution_problem(contrast, proportions, cell_types):
        raise InputError(f"{problem}. {_suggest_merges(contrast, proportions, cell_types)}")


def check_adjustment(
    contrast: Contrast, proportions: np.ndarray, covariates: np.ndarray, blocks: np.ndarray
) -> None:
    if count_labellings(contrast.is_case, blocks) == 1:
        raise InputError(
            f"{contrast.name}: no block holds samples of both groups, so none can be compared "
            "within one. Remove `block`; if samples repeat a subject, keep one for each."
        )
    columns = nuisance_columns(proportions, covariates, blocks).shape[1]
    if not columns:
        return
    if columns + max(proportions.shape[1], 1) + 2 > len(blocks):
        raise InputError(
            f"{contrast.name}: {len(blocks)} samples are too few to fit {columns} covariate and "
            f"block effects and {proportions.shape[1]} cell types. Use fewer covariates (one with "
            "units in its cells counts as categories), or merge cell types."
        )
    with_group = np.column_stack([covariates, contrast.is_case])
    if nuisance_columns(proportions, with_group, blocks).shape[1] == columns:
        raise InputError(
            f"{contrast.name}: the covariates tell each sample's group, so their effects cannot be "
            "told from the group's. Remove the covariate that follows the groups."
        )


def _groups(contrast: Contrast) -> list[tuple[str, np.ndarray]]:
    return [
        (contrast.labels[members.argmax()], np.array(contrast.samples)[members])
        for members in (~contrast.is_case, contrast.is_case)
    ]


def _deconvolution_problem(
    contrast: Contrast, proportions: np.ndarray, cell_types: tuple[str, ...]
) -> str | None:
    for label, samples in _groups(contrast):
        if len(samples) <= len(cell_types):
            return (
                f"'{label}' has {len(samples)} samples ({name_some(samples)}), but "
                f"{len(cell_types)} cell types ({name_some(cell_types, 12)}) need "
                f"{len(cell_types) + 1} in each group"
            )
    names = np.array(cell_types)
    if problem := _dependence(proportions, names):
        return f"In the samples of {contrast.name}, {problem}"
    if Composition(proportions).factorize(contrast.is_case[None])[2][0]:
        return None
    for members in (~contrast.is_case, contrast.is_case):
        if problem := _dependence(proportions[members], names):
            return f"Within '{contrast.labels[members.argmax()]}', {problem}"
    return f"One group of {contrast.name} has next to none of one of {name_some(cell_types, 12)}"


def _dependence(proportions: np.ndarray, names: np.ndarray) -> str | None:
    sizes = np.linalg.norm(proportions, axis=0)
    if (absent := sizes == 0).any():
        return f"the proportion of {name_some(names[absent])} is always 0"
    if (constant := proportions.std(axis=0) < _COLLINEAR * proportions.mean(axis=0)).any():
        return f"the proportion of {name_some(names[constant])} is constant"
    _, strengths, directions = np.linalg.svd(proportions / sizes, full_matrices=False)
    if strengths[-1] > _COLLINEAR:
        return None
    involved = np.abs(directions[-1]) > 0.05
    return f"the proportions of {name_some(names[involved], 12)} are collinear"


def _suggest_merges(
    contrast: Contrast, proportions: np.ndarray, cell_types: tuple[str, ...]
) -> str:
    """Merge, pair by pair, whichever two leave the rest best measured, until the design fits."""
    sets = [[name] for name in cell_types]
    while len(sets) > 2:
        pairs = [(first, second) for second in range(len(sets)) for first in range(second)]
        merged = [_merge(proportions, *pair) for pair in pairs]
        best = int(np.argmin([_imprecision(each, contrast.is_case) for each in merged]))
        first, second = pairs[best]
        sets[first] += sets.pop(second)
        proportions = merged[best]
        names = tuple(" + ".join(members) for members in sets)
        if not _deconvolution_problem(contrast, proportions, names):
            merges = {name: each for name, each in zip(names, sets, strict=True) if len(each) > 1}
            return (
                "It can be fitted with these cell types merged. Under `proportions`, add "
                f"merge: {json.dumps(merges, ensure_ascii=False)}"
            )
    return "No merge of cell types mends that. Add samples, or use `tests: [whole_tissue]`."


def _merge(proportions: np.ndarray, first: int, second: int) -> np.ndarray:
    merged = np.delete(proportions, second, axis=1)
    merged[:, first] += proportions[:, second]
    return merged


def _imprecision(proportions: np.ndarray, is_case: np.ndarray) -> float:
    """The summed variance of the profiles, with a small ridge so that it is always finite."""
    ridge = 1e-5 * np.eye(proportions.shape[1])
    groups = proportions[is_case], proportions[~is_case]
    return float(sum(np.trace(np.linalg.inv(each.T @ each + ridge)) for each in groups))
