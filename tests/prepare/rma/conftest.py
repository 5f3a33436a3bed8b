import pytest

from tests.prepare.rma import writers


@pytest.fixture(scope="session")
def chip():
    return writers.make_chip()


@pytest.fixture(scope="session")
def scans(chip):
    return list(writers.scans(chip, 4))


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def layout(chip, save):
    return save("Tiny_A.CDF", writers.text_cdf(chip))


@pytest.fixture
def arrays(chip, scans, save):
    return [save(f"cel/s{i}.CEL", writers.binary_cel(chip, scan)) for i, scan in enumerate(scans)]
