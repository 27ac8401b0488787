"""The named queries in `cypher/`, against the calls that run them."""

import ast
import re
from pathlib import Path

from graphsvc.store.queries import query

SOURCE = Path(__file__).parents[2] / "graphsvc"


def calls():
    """The query's name and the parameters, for each call that spells both out."""
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.Call(
                    ast.Attribute(attr="read" | "write" | "run"), [ast.Constant(str(name))], given
                ) if re.fullmatch(r"\w+\.\w+", name) and all(each.arg for each in given):
                    yield name, {each.arg for each in given}


def test_each_call_gives_its_query_the_parameters_that_it_uses():
    found = list(calls())
    assert len(found) > 80
    for name, given in found:
        assert given == set(re.findall(r"\$(\w+)", query(name))), name
