"""Two agents, users and groups, with all that they can have. Each part has a word of its own."""

import json
from collections.abc import Callable
from typing import Any
from uuid import uuid4

Send = Callable[..., Any]

WORDS = {
    *("here", "elsewhere", "personal", "neighbour", "foreign", "shared", "definition"),
    *("myrun", "theirrun", "team", "member", "teammate", "passedon"),
}

_DEFINE = """mutation($agent: ID!, $owner: String!, $id: ID!, $told: String!, $secret: String!) {
  saveAgent(agent: {id: $agent, name: "Clerk", systemPrompt: $told}) { id }
  remember(scope: {agentId: $owner}, memories: [{text: $told}]) { id }
  saveWorkflow(workflow: {id: $id, name: "Errands", agentId: $owner,
    userMay: [START, SCHEDULE, RESUME, WORK]}) { id }
  createHook(hook: {workflowId: $id, event: ON_COMPLETE, action: {type: LOG, text: $secret}}) { id }
  createTrigger(trigger: {workflowId: $id, type: EVENT, event: $owner, input: {a: $secret}}) { id }
  createApiKey(name: $secret, role: READER, scope: {agentId: $owner, workflowId: "w"}) { id }
}"""
_TALK = """mutation($scope: ScopeInput!, $turns: [TurnInput!]!) {
  recordTurns(scope: $scope, turns: $turns) { id }
  safeWipe(scope: $scope, contextWindow: 1000, keepLast: 1, force: true) { wiped }
}"""
_JOIN = """mutation($scope: ScopeInput!, $turns: [TurnInput!]!) {
  recordTurns(scope: $scope, turns: $turns) { id } }"""
_NOTE = """mutation($group: String!, $text: String!) {
  remember(scope: {groupId: $group}, memories: [{text: $text, name: "Notes"}]) { id } }"""
_BEGIN = """mutation($trigger: ID!, $workflow: ID!, $user: String!, $word: JSON) {
  fireTrigger(id: $trigger, userId: $user, input: $word) { id }
  claimRun(workflowId: $workflow, leaseSeconds: 86400) { id }
}"""
_END = """mutation($run: ID!, $word: String!) {
  addCheckpoint(runId: $run, type: INSIGHT, text: $word) { id }
  finishRun(runId: $run) { deliveries { id } }
}"""
_STATE = """query($agent: ID!, $owner: String!, $workflow: ID!) {
  agent(id: $agent) { name systemPrompt workflows { id name steps { name } } }
  memories(scope: {agentId: $owner}, first: 1000) {
    nodes { id text supersededAt metadata scope { userId groupId workflowId } } }
  workflow(id: $workflow) {
    hooks { id name enabled priority } triggers { id name enabled event input }
    runs { nodes { id status steps { name } checkpoints { text } deliveries { id } } }
  }
}"""


class World:
    """`mine` and `theirs` have ids by the names that arguments have for them."""

    def __init__(self, send: Send) -> None:
        self._send = send
        tag = uuid4().hex[:8]
        self.mine = self._agent(f"a-{tag}", "shared", "definition") | {"userId": f"me-{tag}"}
        self.theirs = self._agent(f"b-{tag}", "foreign", "foreign") | {"userId": f"you-{tag}"}
        for ids, word in ((self.mine, "team"), (self.theirs, "foreign")):
            ids["groupId"] = f"g-{ids['agentId']}"
            self._data(_NOTE, group=ids["groupId"], text=f"Robin wrote {_mark(word)}.")
        self.neighbours = self.mine | {"userId": self.theirs["userId"]}
        self._talk(self.mine | {"threadId": "other"}, "elsewhere", "Denver")
        self._talk({"userId": self.mine["userId"]}, "personal", "Madrid")
        for ids, said, ran in (
            (self.mine, "here", "myrun"),
            (self.neighbours, "neighbour", "theirrun"),
            (self.theirs, "foreign", "foreign"),
        ):
            ids["memory"] = self._talk(ids, said, "Boston")
            self._run(ids, ran)
        self._join(self.mine, member=False)
        self._join(self.neighbours, teammate=False, passedon=True)
        self._join(self.theirs, foreign=True)

    def foreign_state(self) -> Any:
        agent, workflow = self.theirs["agentId"], self.theirs["workflowId"]
        state = self._data(_STATE, agent=agent, owner=agent, workflow=workflow)
        # What my user, group or workflow stores with any agent is seen only with that id.
        own = {self.mine[name] for name in ("userId", "groupId", "workflowId")}
        memories = state["memories"]["nodes"]
        return state | {"memories": [m for m in memories if own.isdisjoint(m["scope"].values())]}

    def _data(self, query: str, **variables: Any) -> Any:
        reply = self._send(query, **variables)
        assert "errors" not in reply, reply
        return reply["data"]

    def _agent(self, id: str, told: str, secret: str) -> dict[str, str]:
        words = {"told": f"Robin knows {_mark(told)}.", "secret": _mark(secret)}
        made = self._data(_DEFINE, agent=id, owner=id, id=f"w-{id}", **words)
        found = {name: made[f"create{name}"]["id"] for name in ("Hook", "Trigger", "ApiKey")}
        found["sharedNote"] = made["remember"][0]["id"]
        return found | {"agentId": id, "workflowId": f"w-{id}", "threadId": "t"}

    def _talk(self, ids: dict[str, str], word: str, town: str) -> str:
        """Every thread states one fact alike, so that the threads of a scope are tied together."""
        texts = f"I work at Acme. Robin said {_mark(word)}.", f"I moved to {town}. {_mark(word)}"
        year = 2024 if town == "Boston" else 2025
        turns = [{"text": text, "occurredAt": f"{year}-01-01"} for text in texts]
        scope = {name: ids.get(name) for name in ("userId", "agentId", "threadId")}
        return str(self._data(_TALK, scope=scope, turns=turns)["recordTurns"][0]["id"])

    def _join(self, ids: dict[str, str], **is_shared: bool) -> None:
        scope = {name: ids[name] for name in ("userId", "agentId", "groupId")}
        turns = [{"text": f"Robin said {_mark(e)}.", "shared": so} for e, so in is_shared.items()]
        self._data(_JOIN, scope=scope, turns=turns)

    def _run(self, ids: dict[str, str], word: str) -> None:
        start = {"trigger": ids["Trigger"], "workflow": ids["workflowId"], "user": ids["userId"]}
        ended, still_open = (
            self._data(_BEGIN, word=_mark(word), **start)["claimRun"]["id"] for _ in range(2)
        )
        (delivery,) = self._data(_END, run=ended, word=_mark(word))["finishRun"]["deliveries"]
        ids |= {"Run": ended, "runId": still_open, "Delivery": delivery["id"]}


def words_in(reply: Any) -> set[str]:
    """Only the known words are looked for, since a random secret can have the form of a mark."""
    text = json.dumps(reply).lower()
    return {word for word in WORDS if _mark(word) in text}


def id_for(field: str, ids: dict[str, str]) -> str:
    """What an argument called `id` means, in a field such as deleteHook."""
    named = {"Workflow": "workflowId", "Agent": "agentId", "Memory": "memory"}
    for kind in ("Hook", "Trigger", "ApiKey", "Delivery", "Run", *named):
        if kind.lower() in field.lower():
            return ids[named.get(kind, kind)]
    return ids["memory"]


def _mark(word: str) -> str:
    assert word in WORDS, f"A leak of {word!r} would not be noticed."
    return f"qq{word}qq"
