"""One sample's file, as salmon, kallisto, RSEM, STAR, HTSeq or featureCounts writes it."""

import io
import re
from dataclasses import dataclass

import pandas as pd

from cssam.core.errors import InputError, name_some
from cssam.io.limits import check_shape
from cssam.io.tables import headings
from cssam.io.tables.matrix import UNASSIGNED, as_expression, find_ids, find_samples
from cssam.io.tables.numbers import is_number
from cssam.io.tables.table import without_padding
from cssam.io.tables.table_text import read_text

STRANDS = ["unstranded", "stranded_first", "stranded_second"]
ANOTHER_TOOL = "another tool"


@dataclass(frozen=True)
class Format:
    tool: str
    heading: str
    """A pattern for the start of the header, or of the first row where there is none."""
    values: list[str]
    genes: str | None = None
    """The column that has each transcript's gene."""


FORMATS = (
    Format("salmon", "Name\tLength\tEffectiveLength\t", ["NumReads"]),
    Format("kallisto", "target_id\tlength\teff_length\t", ["est_counts"]),
    Format("RSEM", r"gene_id\ttranscript_id\(s\)\t", ["expected_count"]),
    Format("RSEM", "transcript_id\tgene_id\tlength\t", ["expected_count"], "gene_id"),
    Format("STAR", "N_unmapped\t", STRANDS),
    Format("STAR", "gene_id\tgene_name\tgene_type\tunstranded\t", STRANDS),  # as the GDC has it
    Format("featureCounts", "Geneid\tChr\tStart\tEnd\tStrand\tLength\t", ["counts"]),
    Format("HTSeq", "", ["counts"]),
)


@dataclass(frozen=True)
class Quantified:
    tool: str
    values: pd.DataFrame
    """By feature. One column, or STAR's three."""
    symbols: pd.Series | None = None
    genes: pd.Series | None = None


def read_quantified(name: str, data: bytes) -> Quantified:
    body = re.sub(rb"\A(\xef\xbb\xbf)?(#.*\n)*", b"", data)
    first = body[:10_000].decode(errors="replace").partition("\n")[0].replace('"', "").rstrip()
    form = next(form for form in FORMATS if re.match(form.heading, first))
    if form.tool == "HTSeq" and b"no_feature\t" not in body[-1000:]:
        return _from_another_tool(name, body, first)
    cells = first.split("\t")
    has_header = not is_number(cells[-1])
    if form.values == ["counts"]:
        # The counts come last, under the alignments' name. More of them are more samples.
        second_row = body[:100_000].decode(errors="replace").split("\n")[1:2] or [""]
        about_features = second_row[0].split("\t")[6 if form.tool == "featureCounts" else 1 : -1]
        if any(map(is_number, about_features)):
            raise InputError(f"{name} holds several samples. Give it alone, as `expression`.")
        cells[-1] = "counts"
    if not has_header:
        extra = ["gene_name", *map(str, range(len(cells)))][: len(cells) - 1 - len(form.values)]
        cells = ["id", *extra, *form.values]
    check_shape(name, body.count(b"\n"), len(cells))
    texts = [cells[0], *(cell for cell in cells[1:] if cell in ("gene_name", form.genes))]
    try:
        table = pd.read_csv(
            io.BytesIO(body),
            sep="\t",
            names=cells,
            skiprows=int(has_header),
            usecols=[*texts, *form.values],
            dtype=dict.fromkeys(texts, "str") | dict.fromkeys(form.values, float),
            na_filter=False,
        ).set_index(cells[0])
    except ValueError as error:
        raise InputError(
            f"{name} starts as {form.tool}'s output does, but is damaged or cut short "
            f"({str(error)[:160]}). Copy or make it again."
        ) from error
    table = table[~table.index.isin(UNASSIGNED)]
    return Quantified(form.tool, table[form.values], table.get("gene_name"), table.get(form.genes))


def _from_another_tool(name: str, body: bytes, first: str) -> Quantified:
    """Ids and one column of values, or of counts among others. Two columns need no header."""
    if (row := re.fullmatch(r"[^\t,; ]+([\t,; ])(\S+)", first)) and is_number(row[2]):
        body = f"id{row[1]}value\n".encode() + body
    table = without_padding(read_text(name, lambda: io.BytesIO(body), numbers=True))
    id_column = find_ids(table)
    columns = find_samples(table, id_column, None)
    columns = [c for c in columns if headings.names_counts(table.header[c])] or columns
    if len(columns) > 1:
        raise InputError(
            f"{name} has several columns of values ({name_some(table.header[c] for c in columns)})"
            ", and is from no tool that cssam knows. Join the samples' files into one table."
        )
    read = as_expression(table, id_column, columns)
    return Quantified(ANOTHER_TOOL, read.values.set_axis(["its values"], axis=1), read.symbols)
