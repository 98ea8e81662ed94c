"""Figures with panels, a shared legend, and a record of the plotted data."""

from dataclasses import dataclass
from io import BytesIO
from math import ceil
from typing import Any, Literal

import pandas as pd
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from biasvar.plots.style import FONT_SIZE, use_style

TEXT_WIDTH = 8.0  # in inches; the report shows a figure of this width at the width of its text

# How closely a figure follows its source; a study's figures have none.
type FigureKind = Literal["exact", "same generator", "reconstruction", "your study"]


class Canvas(Figure):
    """A matplotlib figure that pyplot does not track, and that records its plotted data.

    `figsize` is for `FONT_SIZE`. With a larger font the figure grows less than the text does, and
    more in height than in width, because labels wrap.
    """

    def __init__(self, **figure_kwargs: Any) -> None:
        super().__init__(**figure_kwargs)
        font_scale = max(1, rcParams["font.size"] / FONT_SIZE)
        width, height = self.get_figwidth(), self.get_figheight()
        self.set_size_inches(width * font_scale**0.5, height * font_scale**0.7)
        self.records: list[tuple[Axes, pd.DataFrame]] = []

    @property
    def data(self) -> pd.DataFrame:
        """All recorded data. With several panels, the first column is `panel`."""
        frames = [
            frame.assign(panel=ax.get_title() or self.axes.index(ax) + 1)
            for ax, frame in self.records
        ]
        table = pd.concat(frames, ignore_index=True)
        for name in table.select_dtypes(float):  # six digits keep the report's downloads small
            table[name] = [float(f"{value:.6g}") for value in table[name]]
        panels = table.pop("panel")
        if len(self.axes) > 1:
            table.insert(0, "panel", panels)
        return table

    def _repr_png_(self) -> bytes:
        """Notebooks display a plain `Figure` only after pyplot has been imported."""
        buffer = BytesIO()
        with use_style():
            self.savefig(buffer, format="png")
        return buffer.getvalue()


@dataclass(frozen=True, eq=False)
class CaptionedFigure:
    """A figure with its caption: `takeaway` says what it shows, and `setup` how it was made."""

    figure: Canvas
    title: str
    takeaway: str
    setup: str


def make_panels(
    row_count: int = 1,
    column_count: int = 1,
    height: float | None = None,
    width: float = TEXT_WIDTH,
    **subplots_kwargs: Any,
) -> tuple[Canvas, list[Axes]]:
    """Return a figure, with sizes in inches, and its axes as a flat list in row-major order."""
    row_height = {1: 4.2, 2: 3.6}.get(column_count, 3.1) if row_count == 1 else 2.7
    figure = Canvas(figsize=(width, height or row_count * row_height), layout="constrained")
    axes = figure.subplots(row_count, column_count, squeeze=False, **subplots_kwargs)
    return figure, list(axes.flat)


def make_panels_above_wide_panel(
    column_count: int, height: float
) -> tuple[Canvas, list[Axes], Axes]:
    """Return a figure, a row of axes that share their y axis, and a full-width one below them."""
    figure = Canvas(figsize=(TEXT_WIDTH, height), layout="constrained")
    grid = figure.add_gridspec(2, column_count, height_ratios=(2, 3))
    upper_axes = [figure.add_subplot(grid[0, column]) for column in range(column_count)]
    for ax in upper_axes[1:]:
        ax.sharey(upper_axes[0])
        ax.tick_params(labelleft=False)
        ax.yaxis.label.set_visible(False)
    return figure, upper_axes, figure.add_subplot(grid[1, :])


def record_data(ax: Axes, frame: pd.DataFrame | None = None, **columns: Any) -> None:
    """Record `frame`, with `columns` added, for the CSV file of the figure that holds `ax`."""
    assert isinstance(ax.figure, Canvas)
    data = pd.DataFrame(columns) if frame is None else frame.assign(**columns)
    ax.figure.records.append((ax, data))


def add_legend(figure: Figure) -> None:
    """Add one legend below all panels, in as few rows as fit the figure's width."""
    handles: dict[str, Artist] = {}
    for ax in figure.axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    for row_count in range(1, len(handles) + 1):
        options: dict[str, Any] = {
            "loc": "outside lower center",
            "ncols": ceil(len(handles) / row_count),
        }
        legend = figure.legend(list(handles.values()), list(handles), **options)
        if legend.get_window_extent().width < 0.98 * figure.bbox.width or row_count == len(handles):
            break
        legend.remove()
    for swatch in legend.legend_handles:
        if swatch is not None and not isinstance(swatch, Patch):
            swatch.set_alpha(1)  # a single translucent line would be invisible
