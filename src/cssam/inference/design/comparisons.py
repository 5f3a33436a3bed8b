"""Give a question its expression: the chosen features, complete and centred."""

import numpy as np

from cssam.core.catalogue import TESTS
from cssam.core.dataset import Dataset, Proportions
from cssam.core.notes import Note
from cssam.core.notes.design import CENTRED, LINEAR_SCALE
from cssam.core.notes.methylation import DRAWN_IN
from cssam.core.settings import Study
from cssam.inference.design import centring
from cssam.inference.design.build import Question
from cssam.inference.design.features import choose_features, fill_gaps
from cssam.methods.betas import draw_in_outliers
from cssam.methods.comparison import Comparison
from cssam.methods.registry import load_test
from cssam.numerics.slices import feature_slices


def build_comparison(
    question: Question,
    dataset: Dataset,
    proportions: Proportions | None,
    study: Study,
    contrast_count: int,
    notes: list[Note],
) -> Comparison:
    layout, kinds = question.layout, [load_test(name) for name in question.tests]
    proportions = proportions if layout.cell_types else None
    features = dataset.expression.index
    rows = dataset.expression.columns.get_indexer(list(layout.samples))
    given = dataset.expression.to_numpy().T
    unlogged = given if dataset.unlogged is None else dataset.unlogged.to_numpy().T
    fitted = bool(layout.cell_types) or any(kind.needs_variance for kind in kinds)
    source = given if fitted else unlogged
    used = features.isin(proportions.features_used if proportions else ())
    chosen = choose_features(source, rows, layout, used, study.top_variable, fitted, notes)

    values = _take(source, rows, chosen)
    gaps = fill_gaps(values, layout, notes if fitted else [])
    bounded = dataset.measurement.bounded
    logged = study.scale == "log2" and not bounded
    never_negative = ((values.min(axis=0) >= 0) | (not logged)) & (not bounded)
    offsets = np.zeros(len(rows))
    if study.as_published:
        never_negative[:] = never_negative.all()
    elif fitted and not bounded and len(chosen) >= centring.FEWEST_FEATURES:
        offsets = centring.sample_offsets(values, layout)
        values -= offsets[:, None].astype(values.dtype)
        notes.append(CENTRED())
    elif bounded and layout.cell_types and (moved := draw_in_outliers(values, layout)):
        notes.append(DRAWN_IN(count=moved))
    if fitted and not logged and not bounded:
        values, offsets = np.exp2(values, out=values), 0 * offsets
        notes.append(LINEAR_SCALE())
    profiles = proportions.profiles if proportions else None
    if profiles is not None:
        profiles = profiles.reindex(features[chosen], columns=layout.cell_types).to_numpy(float).T
    return Comparison(
        **vars(layout),
        features=features.to_numpy(object)[chosen],
        expression=values,
        offsets=offsets,
        gaps=gaps,
        never_negative=never_negative,
        unlogged=_take(unlogged, rows, chosen)
        if any(kind.needs_unlogged for kind in kinds)
        else None,
        profiles=profiles,
        logged=logged,
        was_linear=dataset.unlogged is not None,
        bounded=bounded,
        published=study.as_published,
        contrast_count=contrast_count,
        options={name: own.model_dump() for name, own in study if name in TESTS},
    )


def _take(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    taken = np.empty((len(rows), len(columns)), np.result_type(values, np.float32))
    for part in feature_slices(taken):
        taken[:, part] = values[:, columns[part]][rows]
    return taken
