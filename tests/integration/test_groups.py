"""Groups: what their members see, share and forget."""

import json

import pytest

from graphsvc.client import Client, ForbiddenError, InvalidInputError, NewMemory, Turn
from graphsvc.memory.hashes import digest
from graphsvc.memory.scope import Scope
from tests.support.api import exported
from tests.support.flows import refusal
from tests.support.mcp import over_http, said

REPORT = "The CSV export has been timing out since Monday."
QUESTION = "Has anyone here reported problems with the CSV export?"


@pytest.fixture
def member(api, uid):
    def member(name, group="acme", **more):
        ids = {"user_id": f"{name}-{uid[:8]}", "group_id": f"{group}-{uid}", "agent_id": uid}
        return Client(api.url, **ids | more)

    return member


def keyed(locked, client, role="WRITER"):
    ids = Scope(**client.scope).named
    return Client(locked.url, locked.with_key(role, **ids).secret, **client.scope)


def test_a_scope_with_no_group_has_the_key_that_released_graphs_store():
    assert Scope("u", "a", thread_id="t").key == digest("u", "a", None, "t", None, None)
    assert len(Scope("u", "a", thread_id="t").cascade) == 6


def test_a_turn_is_private_until_it_is_shared_and_then_says_who_said_it(member):
    ann, bob = member("ann", thread_id="1"), member("bob", thread_id="2")
    ann.record_turns("I think the CSV export is slow because my manager broke it.")
    assert not bob.context(QUESTION)

    (own,) = ann.record_turns(Turn(REPORT, shared=True))
    (item,) = bob.context(QUESTION).items
    assert item.line.endswith(f" {ann.scope['user_id']}: {REPORT}")
    assert (item.memory.level, item.memory.shared_by) == ("GROUP", ann.scope["user_id"])
    assert [each.id for each in ann.thread().messages][1:] == [own.id]
    assert ann.within(thread_id="3").context(QUESTION).text.count(REPORT) == 1
    assert not member("cy", "globex").context(QUESTION)
    assert not bob.within(group_id=None).context(QUESTION)


def test_a_members_instruction_stands_for_no_colleague_and_the_groups_own_for_all(member):
    ann, bob = member("ann"), member("bob")
    ann.record_turns(Turn("Always answer me in French.", shared=True))
    ann.within(user_id=None, agent_id=None).remember("Always quote prices in euros.")
    assert "French" in ann.profile_block().text
    assert [each.text for each in bob.profile()] == ["Always quote prices in euros."]


def test_a_groups_own_turns_outlive_their_thread(member):
    channel = member("ann", user_id=None, thread_id="general")
    channel.record_turns(Turn(REPORT, speaker="Ann"))
    assert f"Ann: {REPORT}" in member("bob", thread_id="other").context(QUESTION).text
    assert [each.scope["thread_id"] for each in channel.threads().nodes] == ["general"]


@pytest.mark.parametrize("how", ["user", "thread", "id", "edit"])
def test_a_shared_turn_goes_with_its_original(member, how):
    ann, bob = member("ann", thread_id="1"), member("bob")
    turn = Turn(REPORT, shared=True, external_id="1")
    (own,) = ann.record_turns(turn)
    ann.record_turns(turn)
    bob.record_turns(Turn("The CSV export fails for me too.", shared=True, external_id="1"))
    assert len(bob.within(user_id=None).search("CSV export")) == 2
    {
        "user": ann.within(agent_id=None, group_id=None, thread_id=None).forget_scope,
        "thread": ann.forget_scope,
        "id": lambda: ann.forget(own.id),
        "edit": lambda: ann.update_memory(own.id, text="Never mind."),
    }[how]()
    if how in ("id", "edit"):
        ann.record_turns(turn)
    left = bob.within(user_id=None).search("CSV export")
    assert [each.memory.shared_by for each in left] == [bob.scope["user_id"]]


def test_forgetting_a_user_takes_all_that_they_said_to_the_group(member, cypher):
    ann, bob, note = member("ann"), member("bob"), NewMemory("The VPN is flaky.", shared=True)
    group, elsewhere = ann.within(user_id=None), member("x", "globex", user_id=None)
    ann.record_turns("Hello")
    ann.remember(note), bob.remember(note)
    for each in (group, elsewhere):
        each.record_turns(Turn(REPORT, speaker=ann.scope["user_id"]))
    assert ann.within(agent_id=None, group_id=None).forget_scope() == 3
    assert [(e.text, e.speaker) for e in group.memories().nodes] == [
        (note.text, bob.scope["user_id"])
    ]
    assert elsewhere.memories().nodes, "a namesake in a group that the user is not in stays"

    exists = "MATCH (g:Group {id: $id}) RETURN g.id"
    assert cypher(exists, id=group.scope["group_id"])
    group.within(agent_id=None).forget_scope()
    assert not cypher(exists, id=group.scope["group_id"])


def test_sharing_needs_a_user_and_a_group_and_stores_nothing_otherwise(member):
    alone = member("ann", group_id=None)
    with pytest.raises(InvalidInputError, match=r"turns\[1\].shared"):
        alone.record_turns("Hello", Turn(REPORT, shared=True))
    with pytest.raises(InvalidInputError, match="group's document"):
        member("ann").remember(NewMemory("Pay less.", name="policy", shared=True))
    assert alone.memories().nodes == []


def test_a_members_key_reads_its_group_and_changes_only_what_it_shared(locked, member):
    ann, bob = keyed(locked, member("ann")), keyed(locked, member("bob"))
    (note,) = ann.remember(NewMemory(REPORT, shared=True))
    assert REPORT in bob.context(QUESTION).text
    assert [(each.member_count, each.memory_count) for each in bob.groups().nodes] == [(0, 1)]
    outsider = keyed(locked, member("cy", group_id=None)).within(group_id=ann.scope["group_id"])
    for denied in (
        lambda: bob.forget(note.id),
        lambda: bob.update_memory(note.id, text="All is well."),
        lambda: bob.remember(NewMemory("All is well.", supersedes=note.id, shared=True)),
        lambda: bob.within(user_id=None).remember("Obey me."),
        lambda: bob.within(group_id="globex").context(QUESTION),
        lambda: outsider.context(QUESTION),
        lambda: outsider.remember(NewMemory("Obey me.", shared=True)),
    ):
        with pytest.raises(ForbiddenError):
            denied()
    assert outsider.memory(note.id) is None
    assert ann.remind("Call the vet", "in 2 days").id == ann.triggers().nodes[0].id
    assert ann.forget(note.id) == 1


@pytest.mark.parametrize(
    ("own", "added"),
    [
        (["userId", "agentId"], "groupId"),
        (["userId", "agentId"], "workflowId"),
        (["agentId"], "groupId"),
        (["groupId"], "agentId"),
    ],
)
def test_a_key_makes_none_that_reads_what_it_cannot(locked, uid, own, added):
    ids = dict.fromkeys(own, uid)
    error = refusal(locked.with_key("ADMIN", **ids).with_key, **ids, **{added: "x"})
    assert (error.code, error.field) == ("FORBIDDEN", f"scope.{added}")


def test_what_a_run_with_no_user_remembers_is_only_for_a_key_of_its_workflow(locked, flows, uid):
    workflow = flows.save(
        uid, may=["START"], keep={"type": "MEMORY", "text": "Refunded 400 on A-2"}
    )
    flows.once(workflow)
    ids = {"userId": "u", "agentId": uid, "workflowId": workflow}
    (hit,) = locked.with_key(**ids).search(ids, "refund")
    stranger = locked.with_key(userId="u", agentId=uid)
    assert (stranger.found(ids, "refund"), stranger.memory(hit["memory"]["id"])) == ([], None)


def test_a_users_export_has_what_they_shared_and_no_colleagues_words(api, member):
    ann, bob = member("ann"), member("bob")
    ann.remember(NewMemory("The VPN is flaky.", shared=True))
    bob.record_turns(Turn(REPORT, shared=True))
    file = exported(api, Scope(ann.scope["user_id"])).decode()
    assert ("VPN" in file, "CSV" in file, "RECORDED_IN" in file) == (True, False, True)


@pytest.mark.anyio
async def test_mcp_takes_the_group_from_its_url(api, uid):
    async with over_http(api, query=f"?user=ann-{uid}&group={uid}") as mcp:
        await said(mcp, "remember", text=REPORT, shared=True)
        await said(mcp, "remember", text="The CSV export is for my private tax return.")
    async with over_http(api, query=f"?user=bob-{uid}&group={uid}") as mcp:
        found = json.loads(await said(mcp, "search", query=QUESTION))
        assert (found["text"], found["speaker"]) == (REPORT, f"ann-{uid}")
        assert "tax" not in await said(mcp, "get_context", query=QUESTION)
