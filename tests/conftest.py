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


@pytest.fixture
def server(monkeypatch):
    """A stand-in for GEO on loopback, whose failures are retried without the usual waits."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("cssam.io.geo.transfer.FIRST_WAIT", 0.001)
    with serve() as running:
        yield running
