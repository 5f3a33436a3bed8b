import ast
import shutil

import pytest

from cssam.core import fingerprint
from cssam.shipped import LIBRARY, ROOT

SOURCES = [*LIBRARY.rglob("*.py"), *(ROOT / "scripts").glob("*.py")]


def statements(tree):
    """Every node but docstrings, in order."""
    for node in ast.iter_child_nodes(tree):
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield type(node), [value for _, value in ast.iter_fields(node) if is_plain(value)]
            yield from statements(node)


def is_plain(value):
    return isinstance(value, str | bytes | int | float)


def with_bodies(code):
    """A class or function that held only a docstring needs a body to be parsed."""
    lines = code.splitlines()
    depths = [len(line) - len(line.lstrip()) for line in [*lines, ""]]
    for line, depth, following in zip(lines, depths, depths[1:], strict=False):
        opens = line.lstrip().startswith(("class ", "def ", ")")) and line.endswith(":")
        yield f"{line} ..." if opens and following <= depth else line


def test_the_patterns_keep_all_that_pythons_parser_sees():
    for path in SOURCES:
        bare = ast.parse("\n".join(with_bodies(fingerprint.bare_code(path))))
        assert list(statements(bare)) == list(statements(ast.parse(path.read_text()))), path


@pytest.fixture
def digest_after(tmp_path, monkeypatch):
    """The digest of a small library's engine, after text is replaced in one of its files."""
    files = {
        "engine.py": '"""Runs."""\n\nfrom cssam.core.catalogue import TESTS  # all\n'
        'lazy from cssam.late import x\nimport_module(f"cssam.methods.{name}")\n'
        'def f():\n    """Says."""\n    from cssam.core import inner\n    return "a # b"\n',
        "late.py": 'x = read(ROOT / "resources/used.tsv")\n',
        "core/__init__.py": "",
        "core/inner.py": "y = 1\n",
        "methods/joint/__init__.py": "z = 1\n",
        "methods/omnibus.py": "z = 1\n",
        "resources/used.tsv": "1",
        "resources/other.tsv": "1",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    shutil.copy(LIBRARY / "core/catalogue.py", tmp_path / "core")
    monkeypatch.setattr(fingerprint, "LIBRARY", tmp_path)
    monkeypatch.setattr(fingerprint, "ROOT", tmp_path)

    def forget():
        for function in vars(fingerprint).values():
            getattr(function, "cache_clear", bool)()

    def digest_after(name, old, new, tests):
        text = (tmp_path / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))
        forget()
        return fingerprint.code_fingerprint(tmp_path / "engine.py", tests=tests)

    yield digest_after
    forget()


@pytest.mark.parametrize(
    ("name", "old", "new", "tests", "matters"),
    [
        ("engine.py", "# all", "# every one\n\n# of them", None, False),
        ("engine.py", '"""Says."""', '"""Says\n\n    more.\n    """\n    # Why.', None, False),
        ("engine.py", '"""Runs."""\n\n', "", None, False),
        ("engine.py", "a # b", "a # c", None, True),
        ("late.py", "x =", "w =", None, True),
        ("core/inner.py", "1", "2", None, True),
        ("resources/used.tsv", "1", "2", None, True),
        ("resources/other.tsv", "1", "2", None, False),
        ("methods/omnibus.py", "1", "2", None, True),
        ("methods/omnibus.py", "1", "2", ["joint"], False),
        ("methods/joint/__init__.py", "1", "2", ["joint"], True),
        ("core/catalogue.py", '    "joint":', '    "new": 1,\n    "joint":', ["joint"], False),
        ("core/catalogue.py", '    "joint":', '    "new": 1,\n    "joint":', None, True),
    ],
)
def test_only_a_change_that_can_matter_does(digest_after, name, old, new, tests, matters):
    before = digest_after(name, old, old, tests)
    assert (digest_after(name, old, new, tests) != before) == matters
