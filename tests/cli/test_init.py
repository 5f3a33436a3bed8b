import re

import numpy as np
import pytest

from cssam.cli.init import init
from cssam.core.config.load import load_config
from cssam.core.errors import InputError
from cssam.io.geo import places
from tests.geo_files import SEQUENCING, load, log_values, put, put_series, read_counts

VALUES = log_values(samples=8)
STATES = ["state: ill"] * 4 + ["state: healthy"] * 4
SHARES = np.array([60, 52, 71, 48, 66, 55, 62, 58])


@pytest.fixture
def start(tmp_path):
    return lambda platform=None: init("gse1", tmp_path / "study", str(tmp_path), platform)


def settings_after_the_edit(tmp_path):
    config = tmp_path / "study" / "config.yaml"
    config.write_text(re.sub(r"# (?=group:)", "", config.read_text(), count=1))
    return load_config([config])["datasets"]["GSE1"]


def test_a_series_is_described_and_one_edit_chooses_the_groups(tmp_path, start, capsys):
    rows = [
        ["sex: F", "sex: M"] * 4,
        STATES,
        [f"neutrophils (%): {share}" for share in SHARES],
        [f"lymphocytes (%): {100 - share}" for share in SHARES],
    ]
    put_series(tmp_path, 2**VALUES, characteristics=rows)
    start()
    printed = capsys.readouterr().out
    for fact in ("GPL1", "8 sample", "linear values", "state: ill (4), healthy (4)"):
        assert fact in printed
    assert "cell proportions: neutrophils (%), lymphocytes (%)" in printed
    settings = settings_after_the_edit(tmp_path)
    assert settings["group"] == {"column": "state", "reference": "healthy"}
    assert settings["proportions"]["columns"] == ["neutrophils (%)", "lymphocytes (%)"]


def test_a_level_of_one_sample_comes_with_a_select_line(tmp_path, start):
    put_series(tmp_path, VALUES, characteristics=[[*STATES[:7], "state: pool"]])
    start()
    assert "# select: {state: [ill, healthy]}" in (tmp_path / "study" / "config.yaml").read_text()


def test_proportions_in_a_description_are_found(tmp_path, start):
    mixtures = [f"tissue: {share} % Liver / {100 - share} % Lung" for share in SHARES]
    put_series(tmp_path, VALUES, characteristics=[STATES, mixtures])
    start()
    assert settings_after_the_edit(tmp_path)["proportions"]["parse"] == "tissue"


def test_geos_text_stays_text_in_the_config_and_the_sheet(tmp_path, start):
    level = "no, {really} # 'yes' \u2028 a: b"
    rows = [[f"=state #1: {level}"] * 4 + ["=state #1: =1+1"] * 4]
    put_series(tmp_path, VALUES, characteristics=rows, series=[("title", "x\rdatasets: y")])
    start()
    assert "\t=" not in (tmp_path / "study" / "samples.tsv").read_text()
    settings = settings_after_the_edit(tmp_path)
    dataset = load(tmp_path, **settings)
    assert dataset.samples.equals(load(tmp_path, geo="GSE1").samples)
    assert settings["group"]["reference"] in set(dataset.samples[settings["group"]["column"]])


@pytest.mark.parametrize("name", ["config.yaml", "samples.tsv"])
def test_edits_are_never_overwritten(tmp_path, start, capsys, name):
    put_series(tmp_path, VALUES, characteristics=[STATES])
    study = tmp_path / "study"
    start()
    start()
    assert sorted(path.name for path in study.glob("*.*")) == ["config.yaml", "samples.tsv"]
    (study / name).write_text("mine")
    start()
    assert (study / name).read_text() == "mine"
    assert "samples: samples.GSE1.tsv" in (study / "config.GSE1.yaml").read_text()
    assert "config.GSE1.yaml" in capsys.readouterr().out


def test_several_platforms_are_described_and_none_is_taken(tmp_path, start, capsys):
    put_series(tmp_path, VALUES, part="GPL1")
    put_series(tmp_path, VALUES.iloc[:, :4], part="GPL2")
    with pytest.raises(InputError, match="--platform"):
        start()
    assert "GPL2 (one-colour arrays), 4 sample" in capsys.readouterr().out
    assert not (tmp_path / "study" / "config.yaml").exists()
    start("GPL2")
    assert settings_after_the_edit(tmp_path)["platform"] == "GPL2"


def test_without_ncbis_counts_the_config_names_the_table_of_counts(tmp_path, start):
    counts, names = read_counts(samples=8), ["fpkm.txt.gz", "counts.txt.gz", "RAW.tar"]
    files = [("supplementary_file", f"ftp://host/{name}") for name in names]
    put_series(tmp_path, counts.iloc[:0], series=files, characteristics=[STATES], **SEQUENCING)
    put(tmp_path, places.supplementary_file("GSE1", names[1]).place, counts.to_csv())
    start()
    assert settings_after_the_edit(tmp_path)["table"] == "counts.txt.gz"


def test_without_values_the_files_are_written_and_the_reason_given(tmp_path, start):
    put_series(tmp_path, VALUES.iloc[:0], characteristics=[STATES], **SEQUENCING)
    with pytest.raises(InputError, match="no values in its series matrix"):
        start()
    assert settings_after_the_edit(tmp_path)["group"]["column"] == "state"
