import gzip

import numpy as np
import pandas as pd
import pytest

import cssam
from cssam.core.errors import InputError
from cssam.core.measurement import Measurement
from cssam.core.settings import Study
from cssam.io.results.folder import read_dataset, write_dataset
from cssam.prepare.load import dataset_from_memory


def some_betas(cpgs=300, samples=6):
    rng = np.random.default_rng(0)
    logits = rng.choice([-2.5, 0, 2.5], (cpgs, 1), p=[0.4, 0.15, 0.45])
    values = 1 / (1 + np.exp(-logits - rng.normal(0, 0.3, (cpgs, samples))))
    names = [f"cg{n:08}" for n in range(cpgs)], [f"S{n}" for n in range(samples)]
    return pd.DataFrame(values.round(4), *names)


def prepared(table, **settings):
    return dataset_from_memory(table, None, Study(**settings))


def from_file(path, **settings):
    study = Study(expression=str(path), **settings)
    return cssam.prepare_expression(study, cssam.fetch(study))


@pytest.mark.parametrize(
    "written", [lambda b: b, lambda b: 100 * b, lambda b: np.log2(b / (1 - b))]
)
@pytest.mark.parametrize("stated", ["auto", "beta", "log2"])
def test_each_form_gives_the_betas_untouched(written, stated):
    betas = some_betas()
    dataset = prepared(written(betas), values=stated)
    assert dataset.measurement is Measurement.METHYLATION
    assert dataset.unlogged is None
    np.testing.assert_allclose(dataset.expression, betas)


def test_without_illumina_ids_only_two_peaks_leave_no_doubt():
    betas = some_betas().rename(index="site_{}".format)
    assert prepared(betas).measurement is Measurement.METHYLATION
    ranks = (
        (some_betas() * 0.1)
        .add(np.linspace(0, 1, 300), axis=0)
        .rank(pct=True)
        .set_axis(betas.index)
    )
    with pytest.raises(InputError, match="counts or beta"):
        prepared(ranks)
    assert prepared(ranks, values="beta").measurement is Measurement.METHYLATION


def test_batch_corrected_betas_are_brought_back_inside():
    betas = some_betas()
    betas.iloc[0, :2] = [-0.03, 1.02]
    assert list(prepared(betas).expression.iloc[0, :2]) == [0, 1]
    assert betas.iloc[0, 0] == -0.03


@pytest.mark.parametrize(
    "spoil",
    [
        lambda b: 9000 * b,
        lambda b: 6 + 8 * b,
        lambda b: b.sub(b.mean(axis=1), axis=0),
        lambda b: b.sub(b.mean(axis=1), axis=0).div(b.std(axis=1), axis=0),
        lambda b: b.assign(S0=100 * b["S0"]),
        lambda b: b.assign(S0=np.log2(b["S0"] / (1 - b["S0"]))),
        lambda b: b.mask(b == b.iloc[0, 0], -9),
    ],
)
def test_what_is_no_form_of_betas_is_refused(spoil):
    with pytest.raises(InputError, match="minfi or SeSAMe"):
        prepared(spoil(some_betas()))


def test_quantile_normalisation_is_refused():
    with pytest.raises(InputError, match="is for expression"):
        prepared(some_betas(), normalize="quantile")


def with_detection(betas, value, detection):
    p_values = np.where(np.eye(*betas.shape), 0.2, 0.01)
    parts = [
        pd.DataFrame({value.format(s): betas[s], detection.format(s, n): p_values[:, n]})
        for n, s in enumerate(betas)
    ]
    return pd.concat(parts, axis=1).rename_axis("ID_REF")


@pytest.mark.parametrize("cpgs", [300, 20_000])
@pytest.mark.parametrize(
    "headings",
    [
        ("{}", "Detection Pval"),
        ("{}", "Detection.Pval.{1}"),
        ("{}", "{0}_pval"),
        ("{}.AVG_Beta", "{0}.Detection Pval"),
    ],
)
def test_failed_probes_are_masked_in_the_right_samples(tmp_path, headings, cpgs):
    betas = some_betas(cpgs)
    text = with_detection(betas, *headings).to_csv(sep="\t")
    (tmp_path / "betas.txt.gz").write_bytes(gzip.compress(text.encode(), 1))
    (tmp_path / "sheet.csv").write_text(
        "sample,age\n" + "".join(f"S{n},1\n" for n in range(5, -1, -1))
    )
    dataset = from_file(tmp_path / "betas.txt.gz", samples=str(tmp_path / "sheet.csv"))
    expected = betas.mask(np.eye(*betas.shape, dtype=bool))
    np.testing.assert_array_equal(dataset.expression[betas.columns], expected)


def test_undetected_expression_is_a_measurement():
    logs = (6 + 8 * some_betas()).rename(index="ILMN_{}".format)
    dataset = prepared(with_detection(logs, "{}", "{0} Detection Pval"), normalize="none")
    np.testing.assert_array_equal(dataset.expression, logs)


def test_the_kind_and_the_places_reach_the_folder_and_the_gene_table(tmp_path):
    betas = some_betas(samples=8)
    betas.to_csv(tmp_path / "betas.csv")
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("IlmnID,CHR,MAPINFO,UCSC_RefGene_Name\ncg00000001,X,1234,AHRR\n")
    write_dataset(tmp_path, from_file(tmp_path / "betas.csv", annotation=str(manifest)))
    stored = read_dataset(tmp_path, values=False)
    assert stored.measurement is Measurement.METHYLATION
    assert stored.places.iloc[:2].to_dict("list") == {
        "chromosome": ["", "X"],
        "position": [None, 1234],
    }
    groups = pd.Series(list("aaaabbbb"), betas.columns)
    genes = cssam.analyze(betas, None, groups, "a", annotation=manifest).genes.set_index("feature")
    row = genes.loc["cg00000001"]
    assert list(row[["symbol", "chromosome", "position"]]) == ["AHRR", "X", 1234]
    assert row["effect"] == pytest.approx(betas.iloc[1, 4:].mean() - betas.iloc[1, :4].mean())
