"""The final layout of a figure, which makes its text fit at any font size."""

import textwrap
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

MAX_ITERATIONS = 4
MAX_TEXT_TO_PANEL_RATIO = 1.08  # of a title's or an axis label's length
MIN_TICK_SPACING = 0.4  # between two labels on an x axis, in ems


def finalize_layout(figure: Figure) -> None:
    """Wrap long text and thin out overlapping ticks until all fit, then freeze the layout."""
    engine = figure.get_layout_engine()
    if engine is None:
        return
    engine.execute(figure)
    for _ in range(MAX_ITERATIONS):
        changes = [_fit_panel(ax) for ax in figure.axes]
        changes += [_wrap_text(text, figure.bbox.width * 0.98) for text in figure.texts]
        if not any(changes):
            break
        engine.execute(figure)
    # Laying out once, and not for each saved file, takes a third off the time.
    figure.set_layout_engine(None)


def _fit_panel(ax: Axes) -> bool:
    """Fit the title, labels and ticks of `ax`, and return whether any changed."""
    max_width, max_height = (MAX_TEXT_TO_PANEL_RATIO * length for length in ax.bbox.size)
    changes = [_wrap_text(ax.title, max_width)]
    if ax.axison:
        changes += [_wrap_text(ax.xaxis.label, max_width), _wrap_text(ax.yaxis.label, max_height)]
        changes += [_separate_ticks(ax.xaxis), _separate_ticks(ax.yaxis)]
    return any(changes)


def _wrap_text(text: Text, max_length: float) -> bool:
    """Wrap `text` to `max_length` pixels, and return whether it changed."""
    original = text.get_text()
    lines = original.splitlines()
    dimension = 1 if text.get_rotation() == 90 else 0
    for line_width in range(max(map(len, lines), default=0) - 1, 3, -1):
        if text.get_window_extent().size[dimension] <= max_length:
            break
        wrapped = (textwrap.fill(line, line_width, break_long_words=False) for line in lines)
        text.set_text("\n".join(wrapped))
    return text.get_text() != original


def _separate_ticks(axis: Axis) -> bool:
    """If labels overlap, drop every second numeric tick, or rotate names. Return whether so."""
    is_horizontal = isinstance(axis, XAxis)
    low, high = sorted(axis.get_view_interval())
    all_ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
    ticks = [
        (position, label)
        for position, label in all_ticks
        if low <= position <= high and label.get_text() and not label.get_rotation()
    ]
    labels = [label for _, label in ticks]
    if len(labels) < 2 or not _has_overlap(labels, is_horizontal, axis.figure.dpi):
        return False
    if not any(character.isalpha() for label in labels for character in label.get_text()):
        axis.set_major_locator(FixedLocator([position for position, _ in ticks[::2]]))
        axis.set_ticklabels([label.get_text() for label in labels[::2]])
        return True
    if not is_horizontal:
        return False
    for label in labels:
        label.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")
    return True


def _has_overlap(labels: list[Text], is_horizontal: bool, dpi: float) -> bool:
    boxes = [label.get_window_extent() for label in labels]
    if is_horizontal:
        spacing = MIN_TICK_SPACING * float(labels[0].get_fontsize()) * dpi / 72
        intervals = sorted((box.x0, box.x1) for box in boxes)
    else:
        spacing = 0.0
        intervals = sorted((box.y0, box.y1) for box in boxes)
    return any(end + spacing > start for (_, end), (start, _) in pairwise(intervals))
