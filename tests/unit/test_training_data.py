"""The files of examples are well formed, and none of them repeats a test of the reader."""

import ast
from pathlib import Path

from training.batches import STEPS, batches
from training.corpus import DATA, read_stores
from training.store_cases import marked_stores


def test_every_example_goes_into_a_batch():
    every = list(batches(["set a timer"]))
    assert len(every) == STEPS
    assert all(each.matches and each.pairs for each in every)
    assert all(set(m.finds) <= set(each.passages) for each in every for m in each.matches)


def test_each_case_of_the_rankers_stores_can_be_met():
    stores = list(marked_stores([f"request {n}" for n in range(240)]))
    assert len(stores) == len(read_stores("ranker")) > 40
    for store in stores:
        said = " ".join(turn.text for each in store.sessions for turn in each.turns).lower()
        assert all(w in said for case in store.queries for some in case.wanted for w in some)


def test_the_reader_is_not_fitted_on_the_sentences_that_test_it():
    source = (Path(__file__).parents[1] / "integration/test_reading.py").read_text("utf-8")
    constants = (each.value for each in ast.walk(ast.parse(source)) if type(each) is ast.Constant)
    tested = {each.rstrip(".") for each in constants if str(each).count(" ") > 3}
    lines = (line for file in DATA.rglob("*.txt") for line in file.read_text("utf-8").splitlines())
    assert len(tested) > 20
    assert tested & {field.rstrip(".") for line in lines for field in line.split(" | ")} == set()
