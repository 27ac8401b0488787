"""What a query's nested pages are taken to cost before it runs."""

import pytest

from graphsvc.api.graphql.schema import build_schema
from graphsvc.api.graphql.validation import Document
from graphsvc.shared.errors import LimitExceededError

# Relations have a default page of 200, where other lists have 50.
QUERY = """query({}) {{ entities(scope: {{userId: "u"}}, first: 1000) {{ nodes {{
  memories(first: 1000) {{ nodes {{ entities {{ relations(first: $n) {{ current }} }} }} }}
}} }} }}"""


def check(declaration, variables):
    document = Document(build_schema()._schema, QUERY.format(declaration))
    assert document.errors == []
    document.check_cost(document.operation(None), variables)


@pytest.mark.parametrize(
    ("declaration", "variables", "size"),
    [
        ("$n: Int", {}, 200),
        ("$n: Int = 7", {}, 7),
        ("$n: Int = 7", {"n": 9}, 9),
        ("$n: Int!", {"n": 900.0}, 900),
        ("$n: Int!", {"n": 10**9}, 1000),
    ],
    ids=["omitted", "the variable's default", "given", "with a fraction of zero", "too large"],
)
def test_a_page_costs_the_size_that_it_will_run_with(declaration, variables, size):
    with pytest.raises(LimitExceededError, match=f"could cost {1_001_000 + 1_000_000 * size} "):
        check(declaration, variables)


@pytest.mark.parametrize("value", [3, -1, None, "many", float("nan")])
def test_a_small_page_passes_and_a_bad_size_is_left_to_execution(value):
    check("$n: Int", {"n": value})
