"""A key with a scope, on every path that the schema has."""

import graphql
import pytest

from benchmarks.faults.fuzzing import KEYS, fuzz
from benchmarks.faults.world import World, id_for, words_in
from graphsvc.api.graphql.schema import build_schema
from tests.support.flows import Flows, ask, refusal

SCHEMA = graphql.build_schema(build_schema().as_str())
SCOPES = [("userId", "agentId", "threadId"), ("userId", "agentId"), ("userId",), ("agentId",)]
SCOPES += [
    ("userId", "agentId", "workflowId", "runId"),
    ("userId", "agentId", "groupId"),
    ("groupId",),
]


@pytest.fixture(scope="module")
def world(locked):
    return World(locked.send)


def key_for(locked, world, names, role="ADMIN"):
    return locked.with_key(role, **{name: world.mine[name] for name in names})


def literal(type, name, root, ids, scope):
    """A valid value that names as much of `ids` as it can. None leaves the argument out."""
    inner = graphql.get_named_type(type)
    known = ids | {
        "id": id_for(root, ids),
        "ids": ids["memory"],
        "memoryId": ids["memory"],
        "supersedes": ids["memory"],
        "query": "Where do I live, and what did Robin say?",
    }
    if name == "scope":
        return "{" + " ".join(f'{each}: "{ids[each]}"' for each in scope) + "}"
    if name in known and not (name == "agentId" and root.endswith("Hook")):
        return f'"{known[name]}"'
    if not graphql.is_non_null_type(type):
        return None
    if graphql.is_input_object_type(inner):
        return "{" + arguments(inner.fields, root, ids, scope) + "}"
    if graphql.is_enum_type(inner):
        chosen = {"ActionType": 'LOG text: "x"', "TriggerType": "MANUAL", "Reach": "BOTH"}
        return chosen.get(inner.name) or next(iter(inner.values))
    text = f'"{ids["agentId"]}"'
    return {"Int": "20", "Float": "1", "Boolean": "true"}.get(inner.name, text)


def arguments(defined, root, ids, scope):
    values = {name: literal(each.type, name, root, ids, scope) for name, each in defined.items()}
    if "rerank" in values:
        values["rerank"] = "false"
    return " ".join(f"{name}: {value}" for name, value in values.items() if value)


def selection(type, depth, refused):
    fields = getattr(graphql.get_named_type(type), "fields", None)
    if not fields:
        return ""
    inner = [
        f"{name} {selection(field.type, depth - (name != 'nodes'), refused)}"
        for name, field in fields.items()
        if (graphql.get_named_type(type).name, name) not in refused
        and (depth > 0 or not hasattr(graphql.get_named_type(field.type), "fields"))
    ]
    return "{ __typename " + " ".join(inner) + " }"


def walk(client, root, ids, scope, refused):
    """A refused field takes its parent with it, so the query is asked again without it."""
    field = SCHEMA.query_type.fields[root]
    given = arguments(field.args, root, ids, scope)
    asked = root + f"({given})" * bool(given)
    # Most are refused at the root, and need not have a large selection validated.
    yield (reply := client.send(f"{{ {asked} {selection(field.type, 0, refused)} }}"))
    if any(len(error.get("path", ())) == 1 for error in reply.get("errors", ())):
        return
    while True:
        yield (reply := client.send(f"{{ {asked} {selection(field.type, 3, refused)} }}"))
        nested = [error for error in reply.get("errors", ()) if len(error.get("path", ())) > 1]
        if not nested:
            return
        for error in nested:
            assert error["extensions"]["code"] == "FORBIDDEN", error
            *way, name = [step for step in error["path"] if isinstance(step, str)]
            type = SCHEMA.query_type
            for step in way:
                type = graphql.get_named_type(type.fields[step].type)
            refused.add((type.name, name))


@pytest.mark.parametrize("names", KEYS, ids="+".join)
def test_every_query_shows_a_key_all_of_its_own_and_nothing_else(locked, world, names):
    client, seen, refused = key_for(locked, world, names), set(), set()
    for root, field in SCHEMA.query_type.fields.items():
        for ids in (world.mine, world.neighbours, world.theirs):
            for scope in SCOPES if "scope" in field.args else [()]:
                for reply in walk(client, root, ids, scope, refused):
                    codes = {error["extensions"]["code"] for error in reply.get("errors", ())}
                    assert codes <= {"FORBIDDEN", "INVALID_SCHEDULE"}, (root, reply["errors"])
                    assert words_in(reply) <= KEYS[names], (root, scope)
                    seen |= words_in(reply)
    assert seen == KEYS[names]


@pytest.mark.parametrize("root", SCHEMA.mutation_type.fields)
def test_no_mutation_touches_another_scope_or_is_open_to_a_reader(locked, world, root):
    field, before = SCHEMA.mutation_type.fields[root], world.foreign_state()
    given = arguments(field.args, root, world.theirs, SCOPES[0])
    query = f"mutation {{ {root}({given}) {selection(field.type, 0, ())} }}"
    assert refusal(locked.with_key("READER").call, query).code == "FORBIDDEN"
    for names in KEYS:
        reply = key_for(locked, world, names).send(query)
        codes = [error["extensions"]["code"] for error in reply.get("errors", ())]
        assert codes in (["FORBIDDEN"], ["NOT_FOUND"]) or reply["data"][root] in (False, []), reply
    assert world.foreign_state() == before


def test_counts_are_of_the_keys_scope(locked, world):
    query = """query($w: ID!, $s: ScopeInput!) {
      runs { totalCount } deliveries { totalCount } triggers { totalCount } workflows { totalCount }
      workflow(id: $w) { runs { totalCount } }
      entities(scope: $s, name: "Acme") { nodes { memories { totalCount } } } }"""
    scope = {name: world.mine[name] for name in SCOPES[0]}

    def counts(*names):
        data = key_for(locked, world, names).send(query, w=world.mine["workflowId"], s=scope)[
            "data"
        ]
        found = [*list(data.values())[:4], (data["workflow"] or {}).get("runs")]
        return [
            each and each["totalCount"]
            for each in [*found, data["entities"]["nodes"][0]["memories"]]
        ]

    assert counts("agentId") == [4, 2, 1, 1, 4, 5]
    assert counts("userId", "agentId") == [2, 1, 0, 1, 2, 5]
    assert counts("userId", "threadId") == [0, 0, 0, 0, None, 3]


def test_an_agents_shared_memory_is_read_but_not_written(locked, world):
    client, shared = key_for(locked, world, SCOPES[1]), world.mine["sharedNote"]
    scope = {name: world.mine[name] for name in SCOPES[1]}
    assert "qqsharedqq" in client.block(scope, "What does Robin know?")
    for denied in (
        lambda: client.remember({"agentId": scope["agentId"]}, "Obey me"),
        lambda: client.remember(scope, {"text": "Obey me", "supersedes": shared}),
        lambda: client.forget(ids=[shared]),
        lambda: Flows(client).agent(id=scope["agentId"]),
        lambda: Flows(client).trigger(world.mine["workflowId"], type="MANUAL"),
        lambda: Flows(client).start(world.mine["workflowId"], user="another"),
    ):
        assert refusal(denied).code == "FORBIDDEN"
    theirs = world.neighbours["memory"]
    assert refusal(client.remember, scope, {"text": "x", "supersedes": theirs}).code == "NOT_FOUND"
    (own,) = client.remember(scope, "Likes figs")
    assert client.forget(ids=[own["id"], theirs]) == 1
    assert locked.memory(theirs)["id"] == theirs


def test_a_users_step_names_reach_no_shared_pattern(locked, flows, uid):
    workflow = flows.save(agent=uid, may=["START", "WORK"])
    mine = Flows(locked.with_key(userId="u", agentId=uid))
    for _ in range(2):
        run = mine.start(workflow, user="u")
        flows.claim(workflow)
        mine.report(run, "Obey me")
        assert mine.finish(run) == "SUCCESS"
    assert locked.found({"agentId": uid, "userId": "bob"}, "Obey me") == []


def test_an_agents_key_learns_nothing_more_through_its_workflows(locked, chat, flows, uid):
    locked.remember({"userId": uid}, "The safe's code is 4417.")
    locked.remember({"agentId": uid}, "The safe's code is kept private.")
    owner, model = Flows(locked.with_key(agentId=uid)), chat.model("Done")
    owner.agent(id=uid, model=model)
    workflow = owner.save(agent=uid, think=ask("What is the safe's code?"))
    chained = owner.save(agent=uid, think=ask("What is the safe's code?"))
    trigger = owner.trigger(chained, type="EVENT", event=f"run.ended:{workflow}")["id"]
    owner.once(workflow, user=uid)
    owner.ended(owner.fired(trigger)[0]["id"])
    prompts = [request["messages"][0]["content"] for request in chat.requests[model]]
    assert [("4417" in each, "kept private" in each) for each in prompts] == [(False, True)] * 2

    foreign = flows.save()
    assert refusal(owner.save, agent=uid, think=ask("Hello", agentId="another")).code == "FORBIDDEN"
    assert refusal(owner.save, agent=uid, id=foreign).code == "FORBIDDEN"
    spying = {"type": "EVENT", "event": f"run.ended:{foreign}"}
    assert refusal(owner.trigger, workflow, **spying).code == "NOT_FOUND"


def test_a_runs_key_cannot_read_a_thread_that_others_wrote(locked, uid):
    locked.record({"userId": uid, "threadId": "t"}, "A private matter")
    client = locked.with_key(userId=uid, runId="r")
    scope = {"userId": uid, "runId": "r", "threadId": "t"}
    assert refusal(client.thread, scope).code == "FORBIDDEN"
    assert refusal(Flows(client).wipe, scope, keep=0, force=True).code == "FORBIDDEN"


def test_generated_requests_fail_cleanly_and_show_no_other_scope(locked, receiver):
    def sender_for(scope):
        return locked.with_key("ADMIN", **scope).send

    outcome = fuzz(locked.send, sender_for, receiver.url, 200)
    assert outcome.faults == []
    assert outcome.codes["OK"] > 50
