import asyncio
import csv
import io
import json
import subprocess

import neo4j
import pytest

from graphsvc.cli.reports import reports, show_report
from tests.support.processes import cli

FORMULA = '=HYPERLINK("x");@SUM(1)\n-2'


@pytest.fixture(scope="module")
def made(flows):
    failing, second, third, alone = (flows.save(name=n) for n in (FORMULA, "B", "C", "Alone"))
    trigger = flows.trigger(failing, type="WEBHOOK")["id"]
    flows.trigger(second, type="EVENT", event=f"run.failed:{failing}")
    flows.trigger(third, type="EVENT", event=f"run.ended:{second}")
    flows.trigger(alone, schedule="daily", enabled=False)
    for error in ("Timed out", None, "Timed out"):
        flows.fire(trigger)
        run = flows.claim(failing)["id"]
        flows.report(run, "fetch", error=error, usage={"inputTokens": 10, "outputTokens": 5})
        flows.finish(run, error=error)
    return {
        "failing": failing,
        "second": second,
        "third": third,
        "alone": alone,
        "trigger": trigger,
    }


@pytest.fixture
def report(settings, made, capsys):
    def printed(name, format="json"):
        capsys.readouterr()
        asyncio.run(show_report(name, format, settings))
        text = capsys.readouterr().out
        return json.loads(text) if format == "json" else text

    return printed


def row(rows, *columns, **match):
    (found,) = (each for each in rows if match.items() <= each.items())
    return [found[name] for name in columns]


def test_each_report_has_its_figures(report, made, cypher):
    failing = made["failing"]
    columns = "runs", "errors", "successRate", "lastError"
    assert row(report("failing-triggers"), *columns, trigger=made["trigger"]) == [
        3,
        2,
        0.333,
        "Timed out",
    ]
    assert row(report("token-cost"), "input", "total", "perRun", workflow=failing) == [30, 45, 15]
    assert row(report("recurring-errors"), "step", "runs", workflow=failing) == ["fetch", 2]
    chain = row(report("chains"), "links", "chain", "loop", first=failing, last=made["third"])
    assert chain == [2, f"{FORMULA} → B → C", False]
    unstarted = {each["workflow"] for each in report("unstarted-workflows")}
    assert unstarted & set(made.values()) == {made["alone"]}
    (start,) = cypher(
        "MATCH (r:Run {workflowId: $w}) RETURN min(r.createdAt).hour AS hour", w=failing
    )
    runs, errors = row(report("busiest-hours"), "runs", "errors", **start)
    assert runs >= errors >= 1


def test_no_cell_becomes_a_formula_whatever_it_is_split_at(report, made):
    text = report("token-cost", "csv")
    (name,) = row(csv.DictReader(io.StringIO(text)), "name", workflow=made["failing"])
    assert name == "'=HYPERLINK(\"x\");'@SUM(1)\n'-2"
    for delimiter in ",;\t":
        cells = (
            cell for line in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in line
        )
        assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []


def test_the_command_lists_prints_and_refuses(made, data_dir):
    assert [line.split()[0] for line in cli("report").stdout.splitlines()] == list(reports())
    lines = cli("report", "failing-triggers", "--data-dir", data_dir).stdout.splitlines()
    assert any(made["trigger"] in line and "Timed out" in line for line in lines)
    refused = cli("report", "MATCH (n) RETURN n", "--data-dir", data_dir)
    assert (refused.returncode, "token-cost" in refused.stderr) == (1, True)


def test_what_connect_prints_opens_the_database(api, data_dir, tmp_path):
    line = cli("connect", "--data-dir", data_dir).stdout.splitlines()[0]
    shell = 'cypher-shell() { echo "$2" "$4" "$NEO4J_PASSWORD"; }; ' + line
    uri, user, password = subprocess.check_output(["bash", "-c", shell], text=True).split()
    assert password not in line
    with neo4j.GraphDatabase.driver(uri, auth=(user, password), telemetry_disabled=True) as driver:
        assert driver.execute_query("MATCH (s:Store) RETURN s").records
    assert "graphsvc serve" in cli("connect", "--data-dir", tmp_path).stderr
