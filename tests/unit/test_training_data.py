"""The files of examples are well formed, and none of them repeats a test of the models."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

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


def words(text):
    return tuple(re.findall(r"\w+", text.casefold()))


@cache
def fitted():
    lines = (line for file in DATA.rglob("*.txt") for line in file.read_text("utf-8").splitlines())
    fields = {words(field) for line in lines for field in line.split(" | ")}
    # A store's line opens with one word that says what it is.
    return fields | {each[1:] for each in fields}


@pytest.mark.parametrize(
    "name", ["reading", "changes", "assistant", "profile", "context", "findings"]
)
def test_the_models_are_not_fitted_on_the_sentences_that_test_them(name):
    source = (Path(__file__).parents[1] / f"integration/test_{name}.py").read_text("utf-8")
    constants = (each.value for each in ast.walk(ast.parse(source)) if type(each) is ast.Constant)
    tested = {
        each for each in map(words, map(str, constants)) if len(each) > 2 and not each[0].isdigit()
    }
    assert len(tested) > 20
    assert tested & fitted() == set()
