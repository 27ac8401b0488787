"""A line says nothing that its source does not, and stands alone."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc.language.statements.statement import Cue
from graphsvc.memory.context.wordings import Extent
from graphsvc.memory.inputs import Budget
from tests.support.lines import block_of, line_with, showable

PADDING = "We talked for a good while about the weather, the garden and the price of everything"


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (
            "Mirror",
            "Mirror the site with: rsync -av --delete --exclude 'uploads/' --exclude 'keys/' "
            "--bwlimit=5000 ./public/ deploy@web-1.example.org:/srv/www/public/",
        ),
        (
            "git add",
            'To publish, run git add . && git commit -m "Done. Ship it" && git push origin main '
            "--follow-tags && curl -X POST https://ci.example.org/hooks/site",
        ),
        (
            "waive",
            "Clerks may waive a late fee of up to 40 euros, provided that it is the member's first "
            "this year and that the book has come back undamaged.",
        ),
        (
            "expense",
            "Anyone may expense a taxi home after ten at night, and needs no approval for it from "
            "their own manager. Except contractors, who must ask first.",
        ),
    ],
)
def test_a_command_or_a_rule_is_shown_whole_or_not_at_all(words, text):
    assert line_with(words, text) == text
    assert line_with(words, text, budget=Budget(max_items=1)) == ""


def test_continued_items_keep_the_limit_and_read_unbroken():
    text = "The report is at https://example.org/" + "reports/2027/" * 14 + "final.pdf"
    block = block_of(text, showable(text)[-1], extent=Extent.GROUP)
    assert [item.continued for item in block.items] == [False, True]
    assert max(len(item.text) for item in block.items) <= 120
    assert block.text.splitlines()[1:] == [f"2023-05-08: {text}"]


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (
            "fonts",
            "Some tips:\n\n"
            + "".join(f"{n}. {PADDING}.\n" for n in range(1, 7))
            + "7. Vary **fonts**.",
            "Some tips: 7. Vary fonts.",
        ),
        (
            "raisins",
            "Never give her these:\n\n" + f"- {PADDING}\n" * 4 + "- raisins",
            "Never give her these: raisins",
        ),
        (
            "Dedica",
            "| Machine | Price |\n|---|---|\n| Bambino | £349 |\n| Dedica | £179 |",
            "Machine: Dedica, Price: £179",
        ),
        (
            "0456",
            '[{"name": "Links", "phone": "0123"}, {"name": "Shore", "phone": "0456"}]',
            '"name": "Shore", "phone": "0456"',
        ),
        (
            "rate is None",
            "Add this:\n\n```python\nif rate is None:\n    rate = 0\nsave(rate)\n```",
            "Add this: if rate is None: ⏎     rate = 0 ⏎ save(rate)",
        ),
        ("SELECT", "```sql\nSELECT *\nFROM orders;\n```", "SELECT * FROM orders;"),
        ("make", "```sh\nmake \\\n  --jobs 4\n```", "make --jobs 4"),
    ],
    ids=["entry", "denied entry", "row", "value", "code", "sql", "continued line"],
)
def test_a_part_of_a_structure_stands_alone(words, text, expected):
    assert line_with(words, text, "assistant") == expected


def test_a_documents_line_has_its_heading():
    text = f"# Handbook\n\n## Leave\n\n{PADDING}.\n\n## Expenses\n\nThe limit is 50 a day."
    assert line_with("limit", text) == "Expenses: The limit is 50 a day."


def test_a_short_list_is_shown_entire_when_it_is_the_best_match():
    text = "To reset it:\n\n1. Unplug it\n2. Hold the button\n3. Plug it in"
    assert line_with("button", text, extent=Extent.GROUP) == (
        "To reset it: 1. Unplug it; 2. Hold the button; 3. Plug it in"
    )


def test_a_sentence_that_an_editor_wrapped_stays_one():
    text = "The committee has decided that members of the club should not\nbring dogs."
    assert line_with("dogs", text) == text.replace("\n", " ")


def test_a_short_reply_has_its_question():
    asked = "Then a ground floor it is. What can you spend each month?"
    assert line_with("1,200", "No more than 1,200 pounds.", "user", preceding=asked) == (
        "(asked: What can you spend each month?) No more than 1,200 pounds."
    )
    assert line_with("kiln", "I bought a kiln.", "user", preceding=asked) == "I bought a kiln."


def test_a_denial_stays_with_what_it_denies():
    text = (
        "I really do not want, after all that happened to the whole family at the clinic last "
        "spring and again in the autumn, any penicillin."
    )
    assert "do not want" in line_with("penicillin", text, "user")


def test_a_date_is_resolved_in_prose_and_left_alone_in_a_command():
    assert line_with("sail", "We sail tomorrow.") == "We sail tomorrow (9 May 2023)."
    for text in ("Run journalctl --since yesterday", "See https://example.org/yesterday/logs"):
        assert line_with("yesterday", text) == text


def test_speech_with_no_punctuation_is_split_into_clauses():
    text = (
        "okay so the garage called about the van this morning and i told them to go ahead with the "
        "brakes oh and my sister gets in on the ninth so we need the spare room ready by then"
    )
    assert line_with("sister", text, "user") == text
    found = line_with("sister", text, "user", budget=Budget(max_items=1))
    assert found == "…oh and my sister gets in on the ninth…"


@st.composite
def texts(draw):
    """Prose with atoms in it. Each atom begins and ends with marks that no other text has."""
    parts, atoms = [], []
    for n in range(draw(st.integers(1, 40))):
        filler = draw(st.sampled_from([". And", ", but I", " to the", "/x", ""])) * draw(
            st.integers(0, 6)
        )
        atom = draw(
            st.sampled_from(
                [
                    f"`open{n}x{filler} shut{n}x`",
                    f"https://open{n}x.example.org/a.b?c=d,e{'/path' * len(filler)}/shut{n}x",
                    f"7{n:02}1,250,000.7{n:02}2",
                    f"7{n:02}1 496 7{n:02}2",
                ]
            )
        )
        ends = (f"7{n:02}1", f"7{n:02}2") if atom[0] == "7" else (f"open{n}x", f"shut{n}x")
        if draw(st.integers(0, 3)):
            parts.append(draw(st.sampled_from(["we went", "and I saw", "with", "then,", "it. So"])))
        else:
            parts.append(atom)
            atoms.append((atom, ends))
    return " ".join(parts), atoms


@settings(max_examples=150)
@given(texts(), st.sampled_from([None, "user"]), st.integers(1, 6), st.integers(10, 150))
def test_no_code_span_url_or_number_is_ever_shown_in_part(sample, role, items, item_chars):
    text, atoms = sample
    for statement in showable(text, role):
        block = block_of(text, statement, role, Budget(900, items, item_chars))
        assert all(0 < len(item.text) <= item_chars for item in block.items)
        for atom, ends in atoms:
            assert atom in block.text or not any(end in block.text for end in ends)


@settings(max_examples=200)
@given(st.text(st.characters() | st.sampled_from('\n`|#>-*{}":1. '), max_size=300), st.booleans())
def test_any_text_gives_lines_that_add_no_line_of_their_own(text, is_note):
    role = None if is_note else "user"
    for statement in showable(text, role):
        block = block_of(text, statement, role)
        assert len(block.text.splitlines()) <= 2
        assert len(block.text) <= 900


@pytest.mark.parametrize(
    ("text", "earlier", "expected"),
    [
        ("Her birthday is 9 May.", "Can you help? " * 5 + "My aunt Bea is ill.", "my aunt bea"),
        ("he cant have beef", "find a vet for otto", "find a vet for otto"),
    ],
)
def test_a_line_that_refers_back_has_what_was_said_before(text, earlier, expected):
    line = line_with(text, text, "user", earlier=earlier)
    assert line.lower() == f"(earlier: {expected}) {text}".lower()


def test_a_pronoun_brings_the_start_of_its_turn():
    text = "I have met someone called Ivo. He is a vegan."
    assert line_with("vegan", text, "user") == text


def test_an_opening_it_brings_the_sentence_before():
    text = f"{PADDING}. " * 3 + "Leave the blue valve shut. It feeds the old boiler."
    assert line_with("feeds", text, "user") == "Leave the blue valve shut. It feeds the old boiler."


def test_the_steps_of_a_note_and_the_words_before_its_code_stay_together():
    steps = "1. Stop the writers.\n2. Copy the files.\n3. Start the writers."
    assert line_with("Copy", steps) == steps.replace("\n", " ")
    assert line_with("Promote", "Promote it:\n\n```\npg promote\n```", extent=Extent.GROUP) == (
        "Promote it: pg promote"
    )


def test_the_best_explanation_brings_its_code():
    text = "The map is never made.\n\n```go\nm = make(Set)\n```\n\nThen test it."
    assert line_with("never", text, "assistant", extent=Extent.GROUP).startswith(
        "The map is never made. m = make(Set)"
    )


def test_a_correction_has_what_it_corrects():
    (statement,) = showable(text := "sorry, i meant friday", "user")
    marked = replace(statement, cues=Cue.CORRECTS)
    (item,) = block_of(text, marked, "user", earlier="book the van for monday").items
    assert item.text == f"(earlier: book the van for monday) {text}"
