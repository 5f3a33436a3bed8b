"""Find the features that measure given genes, under whichever kind of id."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cssam.core.dataset import Dataset


@dataclass(frozen=True)
class Found:
    values: pd.DataFrame
    """Log2 values of the genes found, indexed by their positions among those sought."""
    features: pd.DataFrame
    """Every `feature` that measures one of them, beside that `gene` position."""

    def used(self, genes: pd.Index) -> tuple[str, ...]:
        return tuple(self.features.loc[self.features["gene"].isin(genes), "feature"].unique())


def find_genes(dataset: Dataset, *spellings: pd.Series) -> Found:
    """Look genes up by the first of their `spellings` (symbols, ids) that finds enough.

    One kind decides for all, since a probe's number can equal another gene's Entrez id.
    """
    ids, symbols = _keys(dataset.expression.index.to_series()), _keys(dataset.symbols)
    known = pd.concat([symbols, ids])
    tries = [_keys(names).merge(known, on="key", suffixes=("_sought", "")) for names in spellings]
    counts = [pairs["row_sought"].nunique() for pairs in tries]
    pairs = next(p for p, count in zip(tries, counts, strict=True) if 2 * count >= max(counts))
    pairs = pairs.rename(columns={"row_sought": "gene"})

    # Of a gene's probe sets, prefer those that measure it alone, and then the brightest:
    # the dim ones mostly miss the transcript.
    pairs["brightness"] = dataset.expression.iloc[pairs["row"]].mean(axis=1).to_numpy()
    ranked = pairs.dropna(subset="brightness").sort_values(
        ["shared", "brightness"], ascending=[True, False], kind="stable"
    )
    best = ranked.drop_duplicates("gene").drop_duplicates("row").sort_values("gene")
    values = dataset.expression.iloc[best["row"]].set_axis(best["gene"].to_numpy())

    # A gene sought by one probe's id has other probes too, which tell the same story.
    own_symbols = best[["gene", "row"]].merge(symbols, on="row")[["gene", "key"]]
    kin = pd.concat([pairs, own_symbols.merge(symbols, on="key")]).sort_values("row")
    features = dataset.expression.index[kin["row"].to_numpy()]
    return Found(values, pd.DataFrame({"gene": kin["gene"].to_numpy(), "feature": features}))


def _keys(names: pd.Series) -> pd.DataFrame:
    """Each name's parts in one spelling, with its `row` and whether it is `shared` by genes."""
    text = pc.ascii_upper(pa.array(names.fillna("").to_numpy(object), pa.string()))
    if pc.any(pc.match_substring_regex(text, r"^ENS|\)$| /|/ |\|")).as_py():
        text = pc.replace_substring_regex(text, r" \(\d+\)$", "")  # a repeated id's number
        text = pc.replace_substring_regex(text, r"^(ENS[A-Z]*\d+)\.\d+", r"\1")
        text = pc.replace_substring_regex(text, r" */// *|\|", "///")
    parts = pc.split_pattern(text, "///")
    rows = pc.list_parent_indices(parts).to_numpy()
    keys = pd.DataFrame({"key": pd.Series(parts.flatten(), dtype="str"), "row": rows})
    keys["shared"] = np.bincount(rows, minlength=len(names))[rows] > 1
    return keys[keys["key"] != ""]
