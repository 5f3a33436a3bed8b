import sys

from cssam.core.fingerprint import reached_files
from cssam.shipped import LIBRARY, ROOT
from tests.workflow.study import run

KERNEL = """
from cssam.numerics.compiled import compiled

@compiled()
def double(value):
    return 2 * value

print(double(2), len(double.stats.cache_hits), double.stats.cache_path)
"""


def test_each_kind_of_cpu_has_its_own_cache_and_none_is_needed(tmp_path):
    def call(cache, **environment):
        command = [sys.executable, tmp_path / "kernel.py"]
        return run(command, NUMBA_CACHE_DIR=str(tmp_path / cache), **environment).split()

    (tmp_path / "kernel.py").write_text(KERNEL)
    first, again, other = call("cache"), call("cache"), call("cache", NUMBA_CPU_NAME="generic")
    assert [first[:2], again[:2], other[:2]] == [["4", "0"], ["4", "1"], ["4", "0"]]
    assert first[2] == again[2] != other[2]
    assert call("kernel.py/cannot be made") == ["4", "0", "None"]
    assert not (tmp_path / "__pycache__").exists()


def test_every_kernel_uses_that_cache():
    users = {path.name for path in LIBRARY.rglob("*.py") if "cache=True" in path.read_text()}
    assert not users


def test_a_fingerprint_reaches_what_a_job_uses_and_no_later_stage():
    shard, report = (reached_files(ROOT / f"scripts/{name}.py") for name in ("permute", "report"))
    assert set(LIBRARY.glob("methods/joint/*.py")) - shard <= {
        LIBRARY / "methods/joint/__init__.py"
    }
    assert not any("report" in path.relative_to(ROOT).parts for path in shard)
    assert (
        set(filter(lambda path: path.is_file(), (LIBRARY / "report/templates").rglob("*")))
        <= report
    )
    assert ROOT / "resources/blood_markers.tsv" in reached_files(ROOT / "scripts/proportions.py")
