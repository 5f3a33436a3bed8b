"""The look that every figure shares, and the files that it is saved as."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import NullLocator

from cssam.core.simulated import SIMULATED
from cssam.io.atomic import atomic_path
from cssam.report.charts.chart import PALETTE

PAGE_WIDTH = 7.2
"""Inches across a journal's page. Type sizes suit a figure printed at the size that it is drawn."""
COLUMN_WIDTH = PAGE_WIDTH / 2
FONT = "DejaVu Sans"
"""It ships with matplotlib, so every machine draws the same."""

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a user's "$" is a dollar sign
    "font.family": FONT,
    "font.size": 7,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # spares a search for the title's place at every draw
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "legend.frameon": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals ask for text that stays editable
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw in the house style: `with figure_style():`, or `@figure_style()` on a function."""
    with rc_context(_SETTINGS):
        yield


def panel_grid(
    panels: int, columns: int = 3, row_height: float = 2.0, width: float = PAGE_WIDTH
) -> tuple[Figure, list[Axes]]:
    """A figure with that many panels, in reading order."""
    columns = min(columns, panels)
    rows = -(-panels // columns)
    figure = Figure(figsize=(width, rows * row_height), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[place]) for place in range(panels)]


def fixed_grid(
    panels: int, top: float = 0.3, right: float = 0.2, bottom: float = 0.0, height: float = 1.7
) -> tuple[Figure, list[Axes]]:
    """As `panel_grid`, for labels of known size, which spares a quarter of the time to draw.

    Lengths are inches: each panel's height, the room above and right of it, and a footer.
    """
    columns = min(panels, 3)
    rows = -(-panels // columns)
    left, below = 0.55, 0.45
    cell_width, cell_height = min(PAGE_WIDTH / columns, COLUMN_WIDTH), top + height + below
    figure = Figure(figsize=(columns * cell_width, rows * cell_height + bottom))
    inches = np.tile(figure.get_size_inches(), 2)
    for row, column in (divmod(place, columns) for place in range(panels)):
        corner = (column * cell_width + left, (rows - 1 - row) * cell_height + below + bottom)
        figure.add_axes(tuple((*corner, cell_width - left - right, height) / inches))
    return figure, figure.axes


def title_panels(panels: list[Axes], titles: Iterable[str], **style: Any) -> None:
    """Several panels are lettered a, b, c, as journals do."""
    for axes, title, letter in zip(panels, titles, cycle(ascii_lowercase)):
        axes.set_title(f"({letter}) {title}" if len(panels) > 1 else title, **style)


def plain_log_ticks(axis: Axis) -> None:
    """Label a log axis 1, 10, 1,000. The default labels need mathtext, which is off."""
    axis.set_major_formatter("{x:,.12g}")
    axis.set_minor_locator(NullLocator())


def find_fonts(figure: Figure) -> None:
    """Text in a script that FONT lacks, such as Chinese, gets an installed font that has it."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    missing, families = {ord(letter) for text in texts for letter in text.get_text()}, []
    regular = [font for font in fontManager.ttflist if (font.weight, font.style) == (400, "normal")]
    for font in sorted(regular, key=lambda each: (each.name != FONT, "Sans" not in each.name)):
        if not missing or font.name.startswith("Last Resort"):  # it draws any letter as a box
            continue
        if found := set(filter(get_font(font.fname).get_char_index, missing)):
            missing -= found
            families.append(font.name)
    for text in texts:
        text.set_fontfamily([FONT, *families])


@figure_style()
def save_figure(
    figure: Figure, stem: Path, simulated: bool, formats: Iterable[str] = ("png", "pdf")
) -> None:
    """Write `stem`.png and `stem`.pdf. Simulated results say so, on the page and in metadata."""
    if simulated:
        _stamp(figure)
    find_fonts(figure)
    if engine := figure.get_layout_engine():
        # Laid out once here, where each format would do it again.
        engine.execute(figure)
        figure.set_layout_engine(None)
    title = f"{stem.name} ({SIMULATED})" if simulated else stem.name
    for suffix in formats:
        # Without a date, the same results give the same bytes.
        undated = {"CreationDate": None} if suffix == "pdf" else {}
        with (
            atomic_path(stem.with_name(f"{stem.name}.{suffix}")) as path,
            warnings.catch_warnings(),
        ):
            # Where no installed font has a letter, the page's own figures still show it.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(path, metadata={"Title": title, **undated})


def _stamp(figure: Figure) -> None:
    """Write across the middle, where cropping cannot remove it."""
    size = 4.5 * figure.get_figwidth()
    figure.text(
        0.5, 0.5, SIMULATED, size=size, color=PALETTE[1], alpha=0.2, ha="center", va="center"
    )
