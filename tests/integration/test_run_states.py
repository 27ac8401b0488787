"""Random calls on real runs, held against a model of the rules."""

from dataclasses import dataclass, field
from functools import partial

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
from tests.support.flows import log, refusal, step, wait, webhook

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


@dataclass
class ExpectedOfService:
    """`at` is where the run stands still: a WAIT step, the gap before a retry, or its end."""

    id: str
    failures: int
    at: str = "approval"
    steps: list = field(default_factory=list)

    def call(self):
        tries = sum(name == "call" for name, _ in self.steps) + 1
        is_failure = tries <= self.failures
        self.steps.append(("call", "failed" if is_failure else "ok"))
        self.at = "pause" if not is_failure else "gap" if tries < 3 else "ERROR"

    def end_wait(self, output):
        self.steps.append((self.at, output))
        if self.at == "pause":
            self.at = "SUCCESS"
        elif output == "go":
            self.call()
        else:
            self.steps.append(("call", "skipped"))
            self.at = "pause"

    @property
    def status(self):
        return {"approval": "WAITING", "pause": "WAITING", "gap": "PENDING"}.get(self.at, self.at)


def test_waits_and_retries_keep_to_their_rules(flows, cypher, receiver):
    seen = set()

    def answer(call):
        tries = sum(e.headers["webhook-id"] == call.headers["webhook-id"] for e in receiver.calls)
        return (503, "busy") if tries <= call.json["data"]["input"] else "ok"

    receiver.answers["/"] = [answer]
    retry = {"attempts": 3, "gapSeconds": 3600}
    workflow = flows.save(
        approval=wait(deadlineSeconds=3600),
        call=step(webhook(receiver.url), when="steps.approval.output == 'go'", retry=retry),
        pause=wait(seconds=3600),
    )

    def outcome(result):
        return "skipped" if result["skipped"] else "failed" if result["error"] else result["output"]

    class Runs(RuleBasedStateMachine):
        @initialize(failures=which)
        def begin(self, failures):
            self.runs = []
            self.start(failures)

        @rule(failures=which)
        def start(self, failures):
            if len(self.runs) < 3:
                self.runs.append(ExpectedOfService(flows.start(workflow, failures), failures))

        @rule(index=which, output=st.sampled_from(["go", "go", "stop"]))
        def resume(self, index, output):
            run = self.runs[index % len(self.runs)]
            if run.status == "WAITING":
                flows.resume(run.id, output)
                run.end_wait(output)
            else:
                assert refusal(flows.resume, run.id, output).code == "CONFLICT"

        @rule(index=which)
        def let_the_time_pass(self, index):
            run = self.runs[index % len(self.runs)]
            cypher("MATCH (r:Run {id: $id} WHERE r.wakeAt > 0) SET r.wakeAt = 1", id=run.id)
            if run.at == "approval":
                run.at, run.steps = "ERROR", [("approval", "failed")]
            elif run.at == "pause":
                run.end_wait(None)
            elif run.at == "gap":
                run.call()

        @rule(index=which)
        def cancel(self, index):
            if index < len(self.runs) and self.runs[index].status in ("PENDING", "WAITING"):
                run = self.runs[index]
                run.steps += [(run.at, "failed")] * (run.status == "WAITING")
                run.at = flows.cancel(run.id)

        @invariant()
        def the_graph_comes_to_agree(self):
            def state(id):
                run = flows.run(id, "status steps { name output error skipped }")
                return run["status"], [(each["name"], outcome(each)) for each in run["steps"]]

            for run in self.runs:
                eventually(lambda run=run: state(run.id) == (run.status, run.steps))
                calls = [e for e in receiver.calls if e.json["data"]["run"]["id"] == run.id]
                assert len(calls) == sum(
                    each in (("call", "ok"), ("call", "failed")) for each in run.steps
                )
                seen.add(run.at)

    # The longest path, which a random one seldom takes.
    whole = Runs()
    passing = partial(whole.let_the_time_pass, 0)
    for act in (partial(whole.begin, 1), partial(whole.resume, 0, "go"), passing, passing):
        act()
        whole.the_graph_comes_to_agree()
    run_state_machine_as_test(Runs, settings=settings(max_examples=10, stateful_step_count=15))
    assert seen == {"approval", "gap", "pause", "SUCCESS", "ERROR", "CANCELLED"}
