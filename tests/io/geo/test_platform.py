import pytest

from cssam.core.errors import InputError
from cssam.io.geo.platform import Platform
from tests.geo_files import platform_text, put


def read(folder, text):
    return Platform(put(folder, "p.soft.gz", text), "GPL1").symbols()


@pytest.mark.parametrize("name", ["Gene symbol", "GENE_SYMBOL", "Symbol", "ILMN_Gene", "ORF"])
def test_the_symbol_column_has_many_names(tmp_path, name):
    rows = ['007\t5" end\tX\tNA', "2\t\t\tA///B /// A\tmore", "3\t\t\t---", "4\tshort"]
    text = platform_text(rows, f"ID\tTitle\tUniGene symbol\t{name}\tOther")
    assert read(tmp_path, text) == {"007": "NA", "2": "A /// B"}


def test_gene_assignments_give_their_symbols(tmp_path):
    rows = ["1\tNM_1 // A // a gene // 1p /// ENST1 // A // a gene /// NM_2 // B // b", "2\t---"]
    assert read(tmp_path, platform_text(rows, "ID\tgene_assignment")) == {"1": "A /// B"}


def test_a_family_file_gives_only_the_platform_asked_for(tmp_path):
    text = platform_text(["1\tOTHER"], platform="GPL2") + platform_text(["1\tA"]) + "^SAMPLE = x\n"
    assert read(tmp_path, text) == {"1": "A"}


def test_a_platform_may_have_no_table_or_no_symbols(tmp_path):
    assert read(tmp_path, "^PLATFORM = GPL1\n!Platform_data_row_count = 0\n") == {}
    assert read(tmp_path, platform_text(["1\tNM_1"], "ID\tGB_ACC")) == {}


def test_a_cut_or_foreign_file_is_refused(tmp_path):
    for end in (17, 39, -22):
        with pytest.raises(InputError, match="cut short"):
            read(tmp_path, platform_text(["1\tA", "2\tB"])[:end])
    with pytest.raises(InputError, match="does not describe the platform GPL1"):
        read(tmp_path, platform_text(["1\tA"], platform="GPL2"))


@pytest.mark.parametrize(
    ("file", "platform", "feature", "symbol"),
    [
        ("data/GPL96.soft.gz", "GPL96", "1007_s_at", "DDR1"),
        ("geo/platforms/GPLnnn/GPL97/annot/GPL97.annot.gz", "GPL97", "200001_at", "CAPNS1"),
    ],
)
def test_geos_own_files(shared, file, platform, feature, symbol):
    symbols = Platform(shared / file, platform).symbols()
    assert symbols[feature] == symbol
    assert len(symbols) > 10_000
