"""The pieces that spaCy is given."""

import pytest

from graphsvc.language.extraction.pieces import DOCUMENT_PIECE_CHARS, PIECE_CHARS, pieces_of

LOG = "2026-03-01 10:00:01 ERROR Billing could not reach Stripe\n" * 100
DATA = "id=4711,host=Gateway-2,status=503,path=/v1/charges/list\n" * 100


@pytest.mark.parametrize(("sentences", "most"), [(200, PIECE_CHARS), (300, DOCUMENT_PIECE_CHARS)])
def test_the_pieces_make_up_the_text_and_end_with_sentences(sentences, most):
    text = "We walked along the river for an hour. " * sentences
    pieces = [each.text for each in pieces_of(text, "Ada")]
    assert "".join(pieces) == text and most - 40 < max(map(len, pieces)) <= most
    assert all(each.endswith("hour. ") for each in pieces)


def test_of_a_long_text_only_the_prose_is_parsed_and_keeps_its_place():
    text = f"Look at this.\n{LOG}{DATA}2026-03-02 I met Ines at Acme."
    kept = "".join(each.text for each in pieces_of(text, "Ada"))
    assert " ".join(kept.split()) == "Look at this. 2026-03-02 I met Ines at Acme."
    assert kept.index("Ines") == text.index("Ines")


def test_no_piece_is_too_long_wherever_a_word_or_a_sentence_ends():
    for length in range(PIECE_CHARS - 3, PIECE_CHARS + 3):
        for end in (" ", ". "):
            text = ("so " * PIECE_CHARS)[: length - 1] + "x" + end + "and more words"
            pieces = [each.text for each in pieces_of(text, "user")]
            assert "".join(pieces) == text
            assert max(map(len, pieces)) <= PIECE_CHARS
