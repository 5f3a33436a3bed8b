from pathlib import Path

import pytest
from hypothesis import settings

from tests.loopback import serve

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and R's results, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """An empty mirror, so that no test asks NCBI for anything."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CSSAM_GEO_MIRROR", str(tmp_path_factory.mktemp("mirror")))
        yield


@pytest.fixture
def server(monkeypatch):
    """A stand-in for GEO on loopback, whose failures are retried without the usual waits."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("cssam.io.geo.transfer.FIRST_WAIT", 0.001)
    with serve() as running:
        yield running
