"""Fill a template, with its pictures inside it, and write it as one file."""

import base64
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from cssam.core.catalogue import FDR_LEVELS, TESTS
from cssam.core.simulated import SIMULATED
from cssam.io.atomic import atomic_path
from cssam.report.terms import capital, count_of, in_words, place_name, probability

PIXELS_PER_INCH = 133
"""On screen. A figure as wide as a journal's page then fills the report's column."""


class Picture(NamedTuple):
    """A figure that was saved as PNG and PDF, with each as a data address."""

    name: str
    png: str
    pdf: str
    width: int
    height: int


def embed_picture(stem: Path) -> Picture:
    from PIL import Image

    with Image.open(stem.with_suffix(".png")) as image:
        scale = PIXELS_PER_INCH / image.info["dpi"][0]
        width, height = (round(side * scale) for side in image.size)
    png, pdf = (
        f"data:{kind};base64,{base64.b64encode(stem.with_suffix(suffix).read_bytes()).decode()}"
        for suffix, kind in ((".png", "image/png"), (".pdf", "application/pdf"))
    )
    return Picture(stem.name, png, pdf, width, height)


def render(
    template: str, *own_templates: BaseLoader, simulated: bool = False, **values: Any
) -> str:
    environment = Environment(
        loader=ChoiceLoader([*own_templates, PackageLoader("cssam.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        whole="{:,.0f}".format,
        capital=capital,
        probability=probability,
        count_of=count_of,
        in_words=in_words,
    )
    environment.globals.update(
        version=version("cssam"),
        levels=FDR_LEVELS,
        tests=TESTS,
        place_name=place_name,
        # Scripts go in as they are, where `include` would read their braces as its own.
        source=lambda name: environment.loader.get_source(environment, name)[0],  # type: ignore[union-attr]
    )
    return environment.get_template(template).render(values, mark=SIMULATED if simulated else "")


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
