"""Random calls on real runs, held against a model of the rules."""

from dataclasses import dataclass, field

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from graphsvc.workflows.records import HookEvent
from tests.support.api import eventually
from tests.support.flows import log, refusal

which = st.integers(0, 3)
attempts = st.sampled_from([None, None, 1, 2])
errors = st.sampled_from([None, "It broke"])


@dataclass
class Expected:
    id: str
    status: str = "PENDING"
    attempt: int = 0
    steps: list = field(default_factory=list)
    notes: int = 0
    events: list = field(default_factory=list)


def test_runs_keep_to_their_rules(flows, cypher):
    seen = set()

    class Runs(RuleBasedStateMachine):
        @initialize()
        def begin(self):
            self.workflow, self.runs, self.keys = flows.save(), [], {}
            for event in HookEvent:
                flows.hook(self.workflow, event, log())
            self.start(None)
            self.claim()

        @rule(key=st.sampled_from([None, "a"]))
        def start(self, key):
            id = flows.start(self.workflow, key=key)
            if key in self.keys:
                assert id == self.keys[key]
            else:
                self.runs.append(Expected(id))
                self.keys |= {key: id} if key else {}

        @rule()
        def claim(self):
            oldest = next((run for run in self.runs if run.status == "PENDING"), None)
            claimed = flows.claim(self.workflow)
            assert (claimed and claimed["id"]) == (oldest and oldest.id)
            if oldest:
                oldest.events += ["PRE_EXECUTION"] * (oldest.attempt == 0)
                oldest.status, oldest.attempt = "RUNNING", oldest.attempt + 1

        @rule(index=which, attempt=attempts, error=errors)
        def report(self, index, attempt, error):
            if run := self.allowed(index, attempt, flows.report, "s", attempt, error=error):
                run.steps.append({"attempt": run.attempt, "error": error})
                run.events.append("ON_ERROR" if error else "POST_STEP")
                run.notes += bool(error)

        @rule(index=which)
        def note(self, index):
            if run := self.allowed(index, None, flows.note, "OBSERVATION", "Seen"):
                run.notes += 1

        @rule(index=which, attempt=attempts, error=errors)
        def finish(self, index, attempt, error):
            if run := self.allowed(index, attempt, flows.finish, None, error, attempt):
                run.status = "ERROR" if error else "SUCCESS"
                if not (error and "ON_ERROR" in run.events):
                    run.events.append("ON_ERROR" if error else "ON_COMPLETE")

        @rule(index=which)
        def cancel(self, index):
            run = self.runs[index % len(self.runs)]
            if run.status in ("PENDING", "RUNNING"):
                run.status = flows.cancel(run.id)
                assert run.status == "CANCELLED"
            else:
                assert refusal(flows.cancel, run.id).code == "CONFLICT"

        @rule(again=st.booleans())
        def let_the_leases_pass(self, again):
            cypher(
                "MATCH (r:Run {workflowId: $id, status: 'RUNNING'}) SET r.leaseUntil = 0",
                id=self.workflow,
            )
            for run in [run for run in self.runs if run.status == "RUNNING"]:
                eventually(lambda run=run: flows.status(run.id) != "RUNNING")
                run.status = "PENDING" if run.attempt < 3 else "ERROR"
                run.events += ["ON_ERROR"] * (run.attempt == 3 and "ON_ERROR" not in run.events)
            if again:
                self.claim()

        def allowed(self, index, attempt, call, *arguments, **options):
            run = self.runs[index % len(self.runs)]
            if run.status == "RUNNING" and attempt in (None, run.attempt):
                call(run.id, *arguments, **options)
                return run
            assert refusal(call, run.id, *arguments, **options).code == "CONFLICT"
            return None

        @invariant()
        def the_graph_agrees(self):
            query = """query($w: ID) { runs(workflowId: $w) { nodes { id status attempt endedAt
              steps { attempt error } checkpoints { id } deliveries { event } } } }"""
            nodes = flows.call(query, w=self.workflow)["nodes"][::-1]
            assert self.runs == [
                Expected(
                    *(node[name] for name in ("id", "status", "attempt", "steps")),
                    len(node["checkpoints"]),
                    [each["event"] for each in node["deliveries"]],
                )
                for node in nodes
            ]
            for node in nodes:
                assert (node["endedAt"] is None) == (node["status"] in ("PENDING", "RUNNING"))
                seen.update([node["status"], node["attempt"]])

    run_state_machine_as_test(Runs, settings=settings(max_examples=12, stateful_step_count=25))
    assert seen >= {"PENDING", "RUNNING", "SUCCESS", "ERROR", "CANCELLED", 2}
