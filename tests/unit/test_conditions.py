import pytest

from graphsvc.shared.errors import ActionError, GraphsvcError
from graphsvc.workflows.conditions.evaluation import check_condition, holds

pytestmark = pytest.mark.anyio

INPUT = {
    "count": 3,
    "price": 2.5,
    "whole": 4.0,
    "none": None,
    "huge": 10**400,
    "branch": "main\0x",
    "files": [{"name": "a.py"}, {"name": "b.md"}],
    "many": list(range(3000)),
    "long": "x" * 900_000,
}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("input.count > 2.5 && input.price > 2 && input.count == 3.0", True),
        ("input.count != null && input.huge > 1", True),
        ("has(input.absent) && input.absent > 1", False),
        ("has(input.steps) && input.steps.other == 'steps.other'", False),
        ("input.branch == 'main'", False),
        ("input.count * 1.2 > 3 && input.price + 5 > 7 && 1 - input.price < 0", True),
        ("input.count / 2 == 1.5 && input.price / 2 == 1.25 && int(input.count / 2) == 1", True),
        ("input.count % 2 == 1 && input.price % 2 == 0.5 && input.whole % 2 == 0", True),
        ("input.many[input.whole / 2] == 2 && string(input.whole) == '4'", True),
        ("'a/b' == \"a\" + r'/' + 'b' && size('has(a.b)') == 8 // it's 1/2", True),
        ("has(input.none.x) || has(input.absent.x.y) || has(input.count.x)", False),
        ("has(input.files[0].name) && has(input['files'][1].name)", True),
        ("input.files.exists(file, file.name.endsWith('.md'))", True),
        ("input.long.matches('(x+)+y')", False),
    ],
)
async def test_json_is_compared_as_users_expect(expression, value):
    check_condition(expression, ["count"], "when")
    assert await holds(expression, {"input": INPUT, "steps": {}}) is value


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("input.count >", "1:14: Syntax error"),
        ("inputs.count > 0", "undeclared reference to 'inputs.count'"),
        ("open('/etc/passwd')", "undeclared reference to 'open'"),
        ("{{input.count}} > 0", "takes no"),
        ("steps.count.output > 0 && steps.cnt.output > 0", "has steps.cnt, and no earlier"),
        ("1 + 1", "gives INT"),
        ("(" * 200 + "true" + ")" * 200, "recursion limit"),
        ("true && " * 200 + "true", "the limit is 1000"),
    ],
)
def test_a_bad_expression_is_refused_with_its_cause(expression, said):
    with pytest.raises(GraphsvcError, match=said):
        check_condition(expression, ["count"], "when")


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("input.count", "gave INT"),
        ("input.count / 0 > 1", "by zero"),
        ("input.many.all(a, input.many.all(b, a >= 0))", "10,000 rounds"),
        ("input.many.all(a, !(input.long + input.long).contains('y'))", "time or memory"),
    ],
)
async def test_an_evaluation_is_bounded_and_must_give_a_boolean(expression, said):
    with pytest.raises(ActionError, match=said):
        await holds(expression, {"input": INPUT})
