"""The workflow half of the API, as the tests call it."""

from uuid import uuid4

import pytest

from tests.support.api import ApiError, eventually

USAGE = "usage { inputTokens outputTokens reasoningTokens totalTokens }"
RUN = f"""id status attempt input output error startedAt endedAt {USAGE}
  scope {{ userId agentId workflowId runId }} steps {{ name output error skipped attempt {USAGE} }}
  checkpoints {{ type text }} notifications {{ text }}
  deliveries {{ id event status attempts error {USAGE} hook {{ id name }} }}"""
TRIGGER = """id type enabled agentId text event input nextFireAt secret path
  schedule { cron timezone description parsedBy next(count: 2) }
  stats { runs successes errors cancelled missed skipped stopped successRate lastRunAt
          lastDuration meanDuration maxDuration }"""


def webhook(url, **more):
    return {"type": "WEBHOOK", "url": url, **more}


def log(text="Done"):
    return {"type": "LOG", "text": text}


def ask(text, **more):
    return {"type": "AGENT", "text": text, **more}


def wait(**more):
    return {"type": "WAIT", **more}


def step(action, **more):
    """A step with a `when` or a `retry`."""
    return {"action": action, **more}


def refusal(call, /, *arguments, **options):
    with pytest.raises(ApiError) as failure:
        call(*arguments, **options)
    return failure.value


class Flows:
    def __init__(self, client):
        self.call = client.call

    def save(self, agent=None, id=None, name="Nightly report", may=None, **steps):
        workflow = {
            "id": id,
            "name": name,
            "agentId": agent or uuid4().hex,
            "userMay": may,
            "steps": [
                {"name": name, **(each if "action" in each else step(each))}
                for name, each in steps.items()
            ],
        }
        query = "mutation($w: WorkflowInput!) { saveWorkflow(workflow: $w) { id } }"
        return self.call(query, w=workflow)["id"]

    def agent(self, **fields):
        query = "mutation($a: AgentInput!) { saveAgent(agent: $a) { id } }"
        return self.call(query, a={"id": uuid4().hex, "name": "Clerk", **fields})["id"]

    def hook(self, workflow, event, action, **more):
        hook = {"workflowId": workflow, "event": event, "action": action, **more}
        return self.call("mutation($h: HookInput!) { createHook(hook: $h) { id } }", h=hook)["id"]

    def start(self, workflow, input=None, user=None, key=None):
        query = """mutation($w: ID!, $u: String, $i: JSON, $k: String) {
          startRun(workflowId: $w, userId: $u, input: $i, idempotencyKey: $k) { id } }"""
        return self.call(query, w=workflow, u=user, i=input, k=key)["id"]

    def claim(self, workflow, seconds=300):
        query = """mutation($w: ID!, $s: Int!) { claimRun(workflowId: $w, leaseSeconds: $s) {
          id attempt scope { userId agentId workflowId runId } steps { name } } }"""
        return self.call(query, w=workflow, s=seconds)

    def begin(self, workflow, **start):
        self.start(workflow, **start)
        return self.claim(workflow)

    def report(self, run, name, attempt=None, **step):
        query = """mutation($r: ID!, $s: StepReport!, $a: Int) {
          reportStep(runId: $r, step: $s, attempt: $a) { status } }"""
        return self.call(query, r=run, s={"name": name, **step}, a=attempt)["status"]

    def note(self, run, type, text):
        query = """mutation($r: ID!, $y: CheckpointType!, $t: String!) {
          addCheckpoint(runId: $r, type: $y, text: $t) { text } }"""
        return self.call(query, r=run, y=type, t=text)

    def finish(self, run, output=None, error=None, attempt=None):
        query = """mutation($r: ID!, $o: JSON, $e: String, $a: Int) {
          finishRun(runId: $r, output: $o, error: $e, attempt: $a) { status } }"""
        return self.call(query, r=run, o=output, e=error, a=attempt)["status"]

    def cancel(self, run):
        return self.call("mutation($r: ID!) { cancelRun(runId: $r) { status } }", r=run)["status"]

    def resume(self, run, output=None, step=None):
        query = """mutation($r: ID!, $o: JSON, $s: String) {
          resumeRun(runId: $r, output: $o, step: $s) { status } }"""
        return self.call(query, r=run, o=output, s=step)["status"]

    def waiting(self, run):
        eventually(lambda: self.status(run) == "WAITING")
        return run

    def delete(self, what, id):
        return self.call(f"mutation($id: ID!) {{ delete{what}(id: $id) }}", id=id)

    def run(self, id, fields=RUN):
        return self.call(f"query($id: ID!) {{ run(id: $id) {{ {fields} }} }}", id=id)

    def status(self, id):
        return self.run(id, "status")["status"]

    def ended(self, id):
        """The run, once it has ended and its deliveries have too."""

        def over():
            run = self.run(id, "endedAt deliveries { status }")
            return run["endedAt"] and {"status": "PENDING"} not in run["deliveries"]

        eventually(over)
        return self.run(id)

    def once(self, workflow, **start):
        return self.ended(self.start(workflow, **start))

    def trigger(self, workflow, **fields):
        query = f"mutation($t: TriggerInput!) {{ createTrigger(trigger: $t) {{ {TRIGGER} }} }}"
        return self.call(query, t={"workflowId": workflow, **fields})

    def triggers(self, user=None, spent=False):
        query = """query($u: String, $s: Boolean!) {
          triggers(userId: $u, includeSpent: $s, first: 1000) { nodes { id } } }"""
        return [each["id"] for each in self.call(query, u=user, s=spent)["nodes"]]

    def edit(self, id, **changes):
        query = f"""mutation($id: ID!, $schedule: String, $timezone: String, $enabled: Boolean,
                             $name: String, $event: String, $input: JSON) {{
          updateTrigger(id: $id, schedule: $schedule, timezone: $timezone, enabled: $enabled,
                        name: $name, event: $event, input: $input) {{ {TRIGGER} }} }}"""
        return self.call(query, id=id, **changes)

    def look(self, id, fields=TRIGGER):
        return self.call(f"query($id: ID!) {{ trigger(id: $id) {{ {fields} }} }}", id=id)

    def fired(self, id, fields="id status input scheduledFor depth scope { userId }"):
        """A trigger's runs, oldest first."""
        return self.look(id, f"runs(first: 1000) {{ nodes {{ {fields} }} }}")["runs"]["nodes"][::-1]

    def fire(self, id, input=None, user=None, key=None):
        query = """mutation($id: ID!, $i: JSON, $u: String, $k: String) {
          fireTrigger(id: $id, input: $i, userId: $u, idempotencyKey: $k) { id } }"""
        return (self.call(query, id=id, i=input, u=user, k=key) or {}).get("id")

    def emit(self, name, payload=None, user=None, key=None, run=None):
        query = """mutation($n: String!, $p: JSON, $u: String, $k: String, $r: ID) {
          emitEvent(name: $n, payload: $p, userId: $u, idempotencyKey: $k, runId: $r) { id } }"""
        return [each["id"] for each in self.call(query, n=name, p=payload, u=user, k=key, r=run)]

    def wipe(self, scope, window=1000, **options):
        query = """mutation($s: ScopeInput!, $w: Int!, $used: Int, $keep: Int! = 6,
                            $force: Boolean! = false) {
          safeWipe(scope: $s, contextWindow: $w, usedTokens: $used, keepLast: $keep,
                   force: $force) {
            wiped marker threshold summarizedBy usage { totalTokens }
            summary { id text layer kind sources { text }
                      entities { name relations { predicate object { name } } } }
            thread { tokens summary { text } messages { text } } } }"""
        return self.call(query, s=scope, w=window, **options)
