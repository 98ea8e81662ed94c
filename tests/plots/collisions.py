"""Detection of text that overlaps other text or exceeds the figure."""

from itertools import combinations

from matplotlib.text import Text


def list_drawn_texts(figure):
    """Return each text that is rendered, with its box. Ticks out of range never are."""
    drawn_texts, original_draw = [], Text.draw

    def draw_and_record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            drawn_texts.append((text, Text.get_window_extent(text, renderer).padded(-1)))
        original_draw(text, renderer)

    Text.draw = draw_and_record
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = original_draw
    return drawn_texts


def find_collisions(figure):
    drawn_texts = list_drawn_texts(figure)
    collisions = [
        f"{text.get_text()!r} exceeds the figure"
        for text, box in drawn_texts
        if not all(figure.bbox.contains(*corner) for corner in box.get_points())
    ]
    for (first, first_box), (second, second_box) in combinations(drawn_texts, 2):
        # The boxes of rotated labels overlap where their letters do not.
        are_rotated = first.get_rotation() % 90 and second.get_rotation() % 90
        if first_box.overlaps(second_box) and not are_rotated:
            collisions.append(f"{first.get_text()!r} overlaps {second.get_text()!r}")
    return collisions
