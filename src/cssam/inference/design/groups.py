"""`group` and `contrasts` as a model: levels, pooled or not, against their reference."""

from collections.abc import Sequence

import numpy as np

from cssam.core.errors import InputError, name_some
from cssam.core.names import find_name
from cssam.core.settings import Group, Study
from cssam.inference.design.model import Model
from cssam.inference.design.variables import Columns, Effect, Variable, indicators


def group_model(group: Group, study: Study, columns: Columns) -> Model:
    is_trait = group.reference is None and not study.contrasts
    is_trait = is_trait and columns.holds_numbers(group.column)
    variable = columns.variable(group.column) if is_trait else _groups(group, study, columns)
    return Model([(variable,)], [(variable,)], names="effect")


def _groups(group: Group, study: Study, columns: Columns) -> Variable:
    cells = columns.levels(group.column)
    levels = list(cells[cells != ""].unique())
    if len(levels) < 2:
        raise InputError(
            f"A comparison needs two groups, but the samples have {name_some(levels) or 'none'}. "
            "Choose another group column, or fill this one in."
        )

    def found(wanted: Sequence[str]) -> list[str]:
        return [find_name(level, levels, "groups") for level in wanted]

    def effect(name: str, cases: list[str], references: list[str]) -> Effect:
        if both := set(cases) & set(references):
            raise InputError(f"Contrast {name} has {name_some(both)} on both sides. Keep one.")
        if not references:
            raise InputError(f"Contrast {name} needs a group on each side, case and reference.")
        level_sides = dict.fromkeys(references, -1) | dict.fromkeys(cases, 1)
        sides = np.array([level_sides.get(cell, 0) for cell in cells])
        return Effect(name, sides / 2, sides, level_sides, exclusive=True)

    effects = []
    for name, sides in study.contrasts.items():
        cases = found(sides.case)
        rest = [level for level in levels if level not in cases]
        effects.append(effect(name, cases, found(sides.reference or rest)))
    if not effects:
        if group.reference is None:
            raise InputError(f"Say which group is the reference: one of {name_some(levels, 20)}.")
        [baseline] = found([group.reference])
        others = [level for level in levels if level != baseline]
        effects = [effect(f"{level} vs {baseline}", [level], [baseline]) for level in others]
    return Variable(str(cells.name), cells, tuple(effects), indicators(cells, levels))
