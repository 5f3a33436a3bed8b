import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from snakemake.cli import get_argument_parser, parse_args, parse_config

from cssam.cli import launch
from cssam.cli.main import build_parser, main
from cssam.core.config.load import load_config
from cssam.core.errors import InputError
from cssam.core.settings import Study
from tests.workflow.study import run


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)


def arguments(*typed):
    return launch.snakemake_arguments(*build_parser().parse_known_args(typed))


def as_snakemake_sees(*typed):
    return parse_args(arguments(*typed))[1]


def test_help_loads_no_library():
    printed = run([sys.executable, "-X", "importtime", "-m", "cssam", "--help"])
    assert "describe a GEO series" in printed
    assert not [name for name in ("numpy", "snakemake", "yaml") if f" {name}\n" in printed]


def test_other_options_reach_snakemake_and_override_ours(tmp_path):
    seen = as_snakemake_sees("paper", "-d", "out", "-n", "-c1", "--scheduler", "ilp")
    assert (seen.dryrun, seen.cores, seen.scheduler) == (True, 1, "ilp")
    assert Path(seen.directory) == tmp_path / "out"
    assert "all" not in arguments("paper", "--jobs", "3")
    assert set(as_snakemake_sees("slides").targets) == {"slides"}


@pytest.mark.parametrize("mirror", ["geo", "my: {geo} #2 é", "123"])
def test_the_mirror_raw_and_the_users_overrides_all_reach_the_config(tmp_path, mirror):
    own = "datasets={kidney: {permutations: all}}"
    seen = as_snakemake_sees("paper", "--raw", "--geo-mirror", mirror, "--config", own)
    config = load_config(list(map(Path, seen.configfile)), parse_config(seen.config))
    assert config.geo_mirror == str(tmp_path / mirror)
    assert [dataset.raw for dataset in config.datasets.values()] == [True, True]
    assert config.datasets["kidney"].permutations == "all"


def test_the_slurm_profile_says_what_it_lacks(monkeypatch):
    monkeypatch.setattr(launch, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install"):
        arguments("paper", "--profile", "slurm")


def test_the_users_own_slurm_profile_wins(tmp_path):
    (tmp_path / "config/snakemake/slurm").mkdir(parents=True)
    (tmp_path / "config/snakemake/slurm/config.yaml").write_text("jobs: 5")
    given = arguments("paper", "--profile", "slurm")
    assert given[given.index("--profile") + 1] == "slurm"
    assert "--cores" not in given


def test_a_setting_typed_as_an_option_is_sent_to_the_config():
    with pytest.raises(InputError, match="Set `permutations` under the dataset"):
        arguments("paper", "--permutations=100")
    assert not {f"--{key}" for key in Study.keys_known()} & set(
        get_argument_parser().format_usage().replace("[", " ").replace("]", " ").split()
    )


def test_the_version_is_shown(capsys):
    main(["--version"])
    assert capsys.readouterr().out == f"cssam {version('cssam')}\n"


def test_a_missing_config_is_a_message():
    with pytest.raises(SystemExit, match=r"Error: The config absent\.yaml cannot be read"):
        main(["run", "absent.yaml"])
