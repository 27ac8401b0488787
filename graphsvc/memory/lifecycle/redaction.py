"""Takes the sentences that state a fact out of a turn.

Cutting less is not safe: without "My friend Oskar", what he does would be said of the user.
"""

from collections.abc import Sequence

from graphsvc.language.text.segments import SENTENCE_BREAK, Span, outside, overlaps, split

GAP = "… "


def without(turn: str, spans: Sequence[Span]) -> str:
    """With a mark wherever text follows a cut, since that may refer to what was there."""
    whole = 0, len(turn)
    sentences = split(turn, whole, SENTENCE_BREAK)
    cut = [each for each in sentences if overlaps(each, spans)]
    rest = ""
    for start, end in outside(whole, cut):
        if (part := turn[start:end].lstrip()) and start:
            rest += GAP + part.removeprefix(GAP)
        else:
            rest += part
    return rest.rstrip()
