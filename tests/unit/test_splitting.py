"""How a text is split into statements, and a line into items."""

import pytest

from graphsvc.language.statements.markdown import split_statements
from graphsvc.language.text.segments import outside, overlaps
from graphsvc.memory.context.wordings import wrapped


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" \n", []),
        ("The ferry is late. We will walk.", ["The ferry is late.", "We will walk."]),
        ("Dr. Okafor charges 4.50 a page.", ["Dr. Okafor charges 4.50 a page."]),
        ("Open app.config.json first.", ["Open app.config.json first."]),
        ("船晚点了。我们走路去。", ["船晚点了。", "我们走路去。"]),
        ("- Sand the deck\n- Oil the rails", ["Sand the deck", "Oil the rails"]),
        ("The ferry is late.\r\n\r\nWe will walk.", ["The ferry is late.", "We will walk."]),
    ],
)
def test_the_sentences_of_a_text(text, expected):
    sentences = dict.fromkeys(each.sentence for each in split_statements(text, is_note=False))
    assert [text[start:end] for start, end in sentences] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("one two", ["one two"]),
        ("one two three", ["one two ", "three"]),
        ("unbreakable", ["unbreaka", "ble"]),
        ("an unbreakable", ["an unbre", "akable"]),
    ],
)
def test_a_line_is_wrapped_at_a_space_unless_a_word_is_too_long(text, expected):
    assert wrapped(text, 8) == expected


@pytest.mark.parametrize(
    ("holes", "left", "touches"),
    [
        ([], [(10, 20)], False),
        ([(0, 10), (20, 30)], [(10, 20)], False),
        ([(16, 18), (12, 14)], [(10, 12), (14, 16), (18, 20)], True),
        ([(5, 12)], [(12, 20)], True),
        ([(0, 30)], [], True),
    ],
)
def test_what_is_left_of_a_span(holes, left, touches):
    assert [(start, end) for start, end in outside((10, 20), holes) if start < end] == left
    assert overlaps((10, 20), holes) is touches
