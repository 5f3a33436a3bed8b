import pytest
from snakemake.profiles import ProfileConfigFileParser

from cssam.cli.slurm import status_command
from cssam.core.errors import InputError
from cssam.shipped import ROOT


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Stand-ins for Slurm's two commands."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def cluster(age, has_accounts):
        scripts = {
            "scontrol": f"echo 'MinJobAge   = {age} sec'",
            "sacct": f"exit {1 - has_accounts}",
        }
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    return cluster


@pytest.mark.parametrize(("age", "command"), [(300, "squeue"), (120, "sacct"), (10, "sacct")])
def test_the_profile_asks_sacct_where_squeue_could_miss_a_job(cluster, age, command):
    cluster(age, has_accounts=True)
    with (ROOT / "workflow/profiles/slurm/config.yaml").open() as file:
        assert ProfileConfigFileParser().parse(file)["slurm-status-command"] == command


def test_a_cluster_on_which_a_job_could_vanish_is_refused(cluster):
    cluster(10, has_accounts=False)
    with pytest.raises(InputError, match="forgets a job 10 s after"):
        status_command()
