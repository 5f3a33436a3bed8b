"""The text of the config that `cssam init` writes."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import yaml

from cssam.cli import init_clues as clues
from cssam.core.errors import name_some
from cssam.prepare.proportions.blood import CELL_TYPES

MOST_GROUPINGS = 5


def config_text(
    title: str,
    source: Mapping[str, Any],
    mirror: str | None,
    samples: pd.DataFrame,
    use_markers: bool,
) -> str:
    """`source` holds the settings that are known. `use_markers`: the blood markers suit it."""
    groupings = clues.find_groupings(samples)[:MOST_GROUPINGS]
    entry = [
        *(_line(key, value) for key, value in source.items()),
        "",
        *_groups(groupings),
        "",
        *_proportions(samples, groupings, use_markers),
        "",
        "# More that you can set (config/README.md in cssam's repository has every key):",
        "#   select: {column: [level, level]}      keep only these samples",
        "#   contrasts: {name: {case: [levels]}}   pool levels, and compare them with the rest",
        "#   covariates: [column, column]          allow for age, sex or batch",
        "#   block: column                         pairs, or several samples of one subject",
        "#   annotation: symbols.tsv               your own table of ids and gene symbols",
    ]
    lines = [
        f"# {source['geo']}: {title}",
        *([_line("geo_mirror", mirror)] if mirror else []),
        "datasets:",
        f"  {source['geo']}:",
        *(f"    {line}".rstrip() for line in entry),
    ]
    return "\n".join(lines) + "\n"


def _groups(groupings: list[clues.Grouping]) -> Iterator[str]:
    if not groupings:
        yield "# GEO states no groups. Add a column of them to the sample sheet, and name it here."
        yield "# group: {column: group, reference: control}"
        return
    yield "# Choose the groups: take the '# ' off one `group` line, and check its reference level."
    for column, reference, sizes, leaves_some_out in groupings:
        if leaves_some_out:
            yield f"# {_line('select', {column: list(sizes)})}  # the next line needs this one"
        levels = name_some(f"{level} ({size})" for level, size in sizes.items())
        yield f"# {_line('group', {'column': column, 'reference': reference})}  # {levels}"


def _proportions(
    samples: pd.DataFrame, groupings: list[clues.Grouping], use_markers: bool
) -> Iterator[str]:
    smallest_group = min(groupings[0].sizes.values()) if groupings else math.inf

    def offer(setting: dict[str, Any], cell_types: int) -> Iterator[str]:
        if smallest_group <= cell_types:
            yield f"# {cell_types} cell types need larger groups, unless you `merge` some."
        yield ("# " if smallest_group <= cell_types else "") + _line("proportions", setting)

    if stated := clues.stated_proportions(samples):
        setting, fractions = stated
        yield "# The cell proportions that the series states."
        yield from offer(setting, fractions.shape[1])
        if (fractions.max() == 1).all():
            yield "# validate: pure_samples  # check the deconvolution against the pure samples"
    elif use_markers:
        yield "# Estimated from marker genes. Counts are better, if you have them: add them to the"
        yield "# sample sheet, and write {columns: [Neutrophils, Lymphocytes, ...]} instead."
        yield from offer({"markers": "blood"}, len(CELL_TYPES))
    elif both := clues.tissue_among_cells(samples):
        column, tissue = both
        setting = {"reference": {"column": column}}
        lymphocytes = list(filter(clues.LYMPHOCYTE.search, clues.level_sizes(samples[column])))
        if len(lymphocytes) > 1:  # Each group needs more samples than there are cell types.
            setting["merge"] = {"Lymphocytes": lymphocytes}
        yield "# For the blood alone, with proportions estimated from the sorted cells, use both:"
        yield f"# {_line('select', {column: tissue})}"
        yield f"# {_line('proportions', setting)}"
    else:
        columns = clues.share_columns(samples)
        yield "# Without proportions, only the whole tissue is tested. For cell types, use one:"
        setting = {"columns": columns if len(columns) > 1 else ["Neutrophils", "Lymphocytes"]}
        yield f"# {_line('proportions', setting)}  # in the sample sheet; they sum to 1 or 100"
        yield "# proportions: {markers: blood}  # built in, for human blood; or your own table"
        yield "# proportions: {signature: signature.tsv}  # your table of genes by cell types"


def _line(key: str, value: object) -> str:
    """One line of YAML, in which GEO's text stays text."""
    flow = yaml.safe_dump(
        {key: value}, default_flow_style=True, allow_unicode=True, sort_keys=False, width=math.inf
    )
    return flow.strip()[1:-1]
