"""Fill a template, with its figures inside it, and write it as one file."""

import base64
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from cssam.io.atomic import atomic_path
from cssam.report.terms import count_of, in_words, probability, terms_of

MOST_PICTURE_BYTES = 3_000_000
PIXELS_PER_INCH = 133
"""On screen. A figure as wide as a journal's page then fills the report's column."""


@dataclass(frozen=True)
class Picture:
    file: str
    source: str
    """A data address, or "" where the page has no room left."""
    width: int
    height: int


class Pictures:
    """Embeds a folder's PNG files, until they have used up their share of the page."""

    def __init__(self, folder: Path, most_bytes: int = MOST_PICTURE_BYTES) -> None:
        self._folder, self._room = folder, most_bytes

    def embed(self, file: str) -> Picture:
        path = self._folder / file
        with Image.open(path) as image:
            scale = PIXELS_PER_INCH / image.info["dpi"][0]
            width, height = (round(side * scale) for side in image.size)
        source = data_address(path.read_bytes(), "image/png")
        self._room -= len(source)
        return Picture(file, source if self._room >= 0 else "", width, height)


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("cssam.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        whole="{:,.0f}".format,
        percent="{:.1%}".format,
        probability=probability,
        count_of=count_of,
        in_words=in_words,
        terms=terms_of,
    )
    page = environment.get_template(template).render(version=version("cssam"), **values)
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
