"""Each format gives the dataset that the plain table gives."""

import datetime
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml

from cssam.core.errors import InputError
from cssam.core.names import one_spelling
from cssam.core.notes.expression import BLANK_SAMPLES
from cssam.core.notes.tables import NOT_SUMMED
from cssam.core.settings import Study
from cssam.io.tables.expression import read_expression
from cssam.prepare.load import dataset_from_memory
from tests.geo_files import SEQUENCING, load, log_values, put, put_series, read_counts

GENES = [f"ENSG{number:011}" for number in range(120)]
COUNTS = read_counts(120, 4).set_axis(GENES).set_axis(["a1", "a2", "b1", "b10"], axis=1)
SHEET = pd.DataFrame({"group": list("xxyy")}, pd.Index(COUNTS.columns, name="sample"))
PLAIN = dataset_from_memory(COUNTS, SHEET, Study())
PAIRS = [(f"ENST{2 * at + half:011}", gene) for at, gene in enumerate(GENES) for half in (0, 1)]


def lines(header, form, rows):
    return header + "".join(form.format(*row) + "\n" for row in rows)


def halves(counts):
    return [(f"{transcript}.3", gene, counts[gene] / 2) for transcript, gene in PAIRS]


def salmon(counts, form="{0}"):
    header = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    return lines(header, form + "\t900\t700.1\t5.5\t{2}", halves(counts))


def star(counts, form):
    return lines("N_unmapped\t9\t9\t9\nN_noFeature\t9\t9000000\t9\n", form, counts.items())


def htseq(counts):
    return lines("", "{}\t{}", [*counts.items(), ("__no_feature", 70), ("__ambiguous", 3)])


TOOLS = {
    "{}/quant.sf": salmon,
    "{}/salmon/quant.sf.gz": lambda counts: salmon(counts, "{0}|{1}|-|-|N-201|N|900|coding|"),
    "{}.sf": lambda counts: (
        salmon(counts)
        .replace("\t", ";")
        .replace(".5", ",5")
        .replace(".0\n", "\r\n")
        .replace(".1;", ",1;")
    ),
    "{}_quant/abundance.tsv": lambda counts: lines(
        "target_id\tlength\teff_length\test_counts\ttpm\n", "{0}\t9\t7\t{2}\t1", halves(counts)
    ),
    "{}.genes.results": lambda counts: lines(
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{}\tt1,t2\t9\t7\t{}.00\t1\t2",
        counts.items(),
    ),
    "{}.isoforms.results": lambda counts: lines(
        "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct\n",
        "{}\t{}\t9\t7\t{}\t1\t2\t50",
        halves(counts),
    ),
    "{}ReadsPerGene.out.tab": lambda counts: star(counts, "{0}\t{1}1\t1\t{1}"),
    "{}/ReadsPerGene.out.tab": lambda counts: star(counts, "{0}\t{1}\t7\t8"),
    "{}.htseq.txt": htseq,
    "{}.featureCounts.txt": lambda counts: lines(
        '# Program:featureCounts; Command:"x"\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tx.bam\n',
        "{}\t1\t5\t90\t+\t85\t{}",
        counts.items(),
    ),
    "{}.csv": lambda counts: lines("gene,length,count\n", "{},80,{}", counts.items()),
    "{}.txt": lambda counts: lines("", "{} {}", counts.items()),
}


def write_samples(folder, place, names=COUNTS.columns):
    for name, (_, counts) in zip(names, COUNTS.items(), strict=True):
        put(folder, place.format(name), TOOLS[place](counts))
    put(folder, "a1/logs/run.log", "finished")
    return folder


def assert_plain(dataset):
    values = dataset.expression.set_axis(PLAIN.expression.columns, axis=1)
    pd.testing.assert_frame_equal(values, PLAIN.expression)


@pytest.mark.parametrize("place", TOOLS)
def test_a_folder_of_each_tools_files(tmp_path, place):
    folder = write_samples(tmp_path / "runs", place)
    settings = {"samples": put(folder, "samples.csv", SHEET.to_csv())}
    if place.endswith((".sf", "abundance.tsv")):
        settings["transcripts"] = put(tmp_path, "tx2gene.tsv", lines("", "{}\t{}", PAIRS))
    dataset = load(tmp_path, expression=folder, **settings)
    assert_plain(dataset)
    assert dataset.samples.equals(PLAIN.samples)


@pytest.mark.parametrize(
    "table",
    [
        lines("TXNAME,GENEID,gene_name\n", "{}.1,{},SYM", PAIRS),
        lines("Gene stable ID\tTranscript stable ID\tGene name\n", "{1}\t{0}\tSYM", PAIRS),
        lines("", "{}\t{}\tSYM", PAIRS),
        lines(
            "",
            '1\ts\texon\t1\t9\t.\t+\t.\tgene_id "{1}"; transcript_id "{0}"; gene_name "SYM";',
            PAIRS,
        ),
    ],
    ids=["tximport", "BioMart", "no header", "GTF"],
)
def test_tables_of_transcripts(tmp_path, table):
    pattern = write_samples(tmp_path / "runs", "{}/quant.sf") / "*" / "quant.sf"
    dataset = load(tmp_path, expression=pattern, transcripts=put(tmp_path, "t.gz", table))
    assert_plain(dataset)
    assert set(dataset.symbols) == {"SYM"}


def test_transcripts_with_no_genes_are_said_to_be_so(tmp_path):
    folder = write_samples(tmp_path / "runs", "{}/quant.sf")
    assert NOT_SUMMED() in load(tmp_path, expression=folder).notes
    other = put(tmp_path, "t.tsv", lines("", "{}\t{}", PAIRS[:10]))
    with pytest.raises(InputError, match=r"have no gene in t\.tsv"):
        load(tmp_path, expression=folder, transcripts=other)


@pytest.mark.parametrize("form", ["tar", "zstdtar", "zip"])
def test_a_series_archive(tmp_path, form):
    put_series(tmp_path, log_values(1, 4).iloc[:0], **SEQUENCING)
    folder = write_samples(tmp_path / "runs", "{}.htseq.txt", [f"GSM{n}_x" for n in range(1, 5)])
    put(folder, "GSM1_peaks.bed.gz", "1\t2\t3")
    archive = shutil.make_archive(tmp_path / "RAW", form, folder)
    assert_plain(load(tmp_path, geo="GSE1", expression=archive))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (salmon(COUNTS["a2"]).rsplit("\n", 9)[0], "do not list the same features"),
        (salmon(COUNTS["a2"])[:-12], "may be cut short"),
        (htseq(COUNTS["a2"]), "from salmon, and .* from HTSeq"),
        (COUNTS.to_csv(), "several columns of values"),
        ("", "is empty"),
    ],
    ids=range(5),
)
def test_a_file_unlike_the_others_is_named(tmp_path, content, cause):
    folder = write_samples(tmp_path / "runs", "{}/quant.sf")
    put(folder, "a2/quant.sf", content)
    with pytest.raises(InputError, match=cause) as refusal:
        load(tmp_path, expression=folder)
    assert "a2/quant.sf" in str(refusal.value)


def gct(version="1.3", features=120):
    body = COUNTS.assign(x=3).iloc[:, [4, 0, 1, 2, 3]].to_csv(sep="\t", header=False)
    if version == "1.2":
        return f"#1.2\n{features}\t4\nName\tDescription\ta1\ta2\tb1\tb10\n{body}"
    about = "group\tna\tx\tx\ty\ty\nage\tna\t40\t-666\t50\t60\n"
    return f"#1.3\n{features}\t4\t1\t2\nid\tscore\ta1\ta2\tb1\tb10\n{about}{body}"


def test_gct_is_read_by_its_stated_dimensions(tmp_path):
    assert_plain(load(tmp_path, expression=put(tmp_path, "a.gct", gct("1.2"))))
    dataset = load(tmp_path, expression=put(tmp_path, "a.gct.gz", "A title\n" + gct()))
    assert_plain(dataset)
    assert dataset.samples.to_dict("list") == {"group": [*"xxyy"], "age": ["40", "", "50", "60"]}
    with pytest.raises(InputError, match=r"states 121 features .* but has 120"):
        read_expression(put(tmp_path, "a.gct", gct(features=121)))
    with pytest.raises(InputError, match="states 5 samples"):
        read_expression(put(tmp_path, "a.gct", gct().replace("\t4\t1", "\t5\t1", 1)))


def test_anndata_in_a_file_and_in_memory(tmp_path):
    anndata = pytest.importorskip("anndata")
    sparse = pytest.importorskip("scipy.sparse")
    var = pd.DataFrame({"gene_name": pd.Categorical(["SYM"] * 120)}, GENES)
    data = anndata.AnnData(np.log1p(COUNTS.T.to_numpy()), SHEET, var, uns={"log1p": {}})
    logs = dataset_from_memory(data, None, Study(normalize="none")).expression
    np.testing.assert_allclose(logs, np.log2(COUNTS + 1))
    data.layers["counts"] = sparse.csr_matrix(COUNTS.T.to_numpy())
    data.write_h5ad(tmp_path / "a.h5ad")
    for dataset in (
        dataset_from_memory(data, None, Study()),
        load(tmp_path, expression=tmp_path / "a.h5ad"),
    ):
        assert_plain(dataset)
        assert list(dataset.samples["group"]) == list("xxyy")
        assert set(dataset.symbols) == {"SYM"}
    with pytest.raises(InputError, match="each gene scaled"):
        dataset_from_memory(anndata.AnnData(data.X, var=var.assign(mean=0, std=1)), None, Study())
    with pytest.raises(InputError, match="cannot be read as AnnData"):
        read_expression(put(tmp_path, "b.h5ad", (tmp_path / "a.h5ad").read_bytes()[:3000]))


LONG = COUNTS.rename_axis("gene").reset_index().melt("gene", var_name="sample", value_name="n")


@pytest.mark.parametrize("order", [["gene", "sample", "n"], ["sample", "n", "gene"]])
def test_a_long_table_is_pivoted(tmp_path, order):
    text = LONG[order].to_csv(index=False) + "Total,,\n"
    assert_plain(load(tmp_path, expression=put(tmp_path, "t", text)))
    assert_plain(dataset_from_memory(LONG[order], SHEET, Study()))


@pytest.mark.parametrize(
    "table", [LONG[5:], LONG.assign(tpm=1.5), pd.concat([LONG, LONG[:3].assign(n=1)])]
)
def test_an_unclear_long_table_is_named_as_such(tmp_path, table):
    with pytest.raises(InputError, match="long format"):
        read_expression(put(tmp_path, "t", table.to_csv(index=False)))


def test_the_sheet_says_which_columns_are_samples(tmp_path):
    names = {"a2": "SD", "b1": "GC", "b10": "Mean"}
    table = COUNTS.rename(columns=names).assign(Length=5, exons=3, contig=[*range(119), "X"])
    sheet = SHEET.rename(index=names)
    files = {"expression": table.to_csv(), "samples": sheet.to_csv()}
    assert_plain(load(tmp_path, **{key: put(tmp_path, key, text) for key, text in files.items()}))
    assert_plain(dataset_from_memory(table, sheet, Study()))
    assert_plain(dataset_from_memory(table.reset_index(), sheet.reset_index(), Study()))


@pytest.mark.parametrize("number", [0, 1, 59, 61, 234, 44_000, 0.25, 234.5])
def test_a_number_under_a_date_format(tmp_path, number):
    book = openpyxl.Workbook()
    for row in (["id", "a"], ["x", 5], ["y", number], ["z", 7]):
        book.active.append(row)
    book.active["B3"].number_format = "d-mmm"
    book.save(tmp_path / "t.xlsx")
    assert list(read_expression(tmp_path / "t.xlsx").values["a"]) == [5, number, 7]
    book.active["B2"], book.active["B3"] = 5.25, datetime.datetime(2024, 5, 1)  # typed as 1.5
    book.active["C1"], book.active["C3"] = "b", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"2024-05-01.* is not a number"):
        read_expression(tmp_path / "t.xlsx")


@pytest.mark.parametrize("blank", [0, 7.5, [3] + [0] * 119])
def test_a_blank_sample_is_left_out_with_a_caution(blank):
    dataset = dataset_from_memory(COUNTS.assign(failed=blank), None, Study())
    assert_plain(dataset)
    assert BLANK_SAMPLES(names=["failed"]) in dataset.notes
    assert list(dataset.dropped.index) == list(COUNTS.index.difference(dataset.expression.index))


def load_case(shared, case):
    folder = shared / "cases" / case
    given = yaml.safe_load((folder / "config.yaml").read_text())["datasets"]["study"]
    return load(
        folder, **{key: folder / given[key] for key in given.keys() & {"expression", "samples"}}
    )


def test_the_shared_cases(shared):
    fractional = load_case(shared, "analyze_fractional_counts").expression
    assert np.ptp(fractional.mean()) < 0.01
    assert load_case(shared, "counts_long_format").expression.shape == (60, 12)
    logs = load_case(shared, "gct13_numeric_sample_rows").expression
    assert (logs.shape, logs.loc["GEN1", "S01"]) == ((60, 12), 10.15)
    sparse = load_case(shared, "sparse_low_counts_judged_log2")
    assert "The values were judged to be read counts." in sparse.notes
    genotypes = load_case(shared, "levels_differ_only_by_case").samples["genotype"]
    assert one_spelling(genotypes).value_counts().to_dict() == {"WW": 4, "Ww": 4, "ww": 4}
    workbook = read_expression(shared / "cases/xlsx_count_in_date_format/counts.xlsx")
    assert workbook.values.loc["GEN21", "S01"] == 234
