"""Declaration and drawing of a source's figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from biasvar.book.config_overrides import check_overrides, find_figure_conflict
from biasvar.book.discovery import list_declarations
from biasvar.book.results import MissingResultError, SourceResults
from biasvar.plots.canvas import CaptionedFigure, FigureKind

type PlotFunction = Callable[[SourceResults], CaptionedFigure]


@dataclass(frozen=True)
class SourceFigure:
    """A figure and the function that plots it. `declare_figure` describes the fields."""

    name: str
    kind: FigureKind
    plot: PlotFunction


def declare_figure(name: str, kind: FigureKind) -> Callable[[PlotFunction], SourceFigure]:
    """Return a decorator that turns a plot function in a `figures*` module into a `SourceFigure`.

    Parameters
    ----------
    name : str
        The figure's name in chapter.md, and the stem of its output files.
    kind : {"exact", "same generator", "reconstruction"}
        Whether the figure uses the source's seeds, its data-generating process, or neither.
    """
    return lambda plot: SourceFigure(name, kind, plot)


def draw_source_figures(
    results: SourceResults,
) -> Iterator[tuple[str, FigureKind, CaptionedFigure]]:
    """Validate the config overrides, and yield `(name, kind, figure)` for each declared figure."""
    check_overrides(results.source, results.study_configs, find_figure_conflict)
    for figure in list_declarations(results.source, "figures", SourceFigure):
        try:
            captioned = figure.plot(results)
        except MissingResultError as error:
            message = f"{error} The figure {figure.name!r} depends on it."
            raise MissingResultError(message) from error
        yield figure.name, figure.kind, captioned
