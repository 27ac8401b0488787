"""Confirming and removing the links between statements."""

import pytest

from graphsvc.client import Client, ForbiddenError, NotFoundError

QUESTION = "Where do I live?"

pytestmark = pytest.mark.usefixtures("stepped")


@pytest.fixture
def link(client):
    client.record_turns("I live in Leeds.")
    client.record_turns("I moved to Bristol.")
    (link,) = client.revisions()
    assert (link.text, link.newer_text) == ("I live in Leeds.", "I moved to Bristol.")
    return link


def stands(client):
    return sorted(each.text for each in client.profile())


def superseded(client):
    return [each.text for each in client.memories().nodes if each.superseded_at]


def read_again(api, cypher, uid):
    unread = "MATCH (m:Memory {userId: $id} WHERE m.readBy = 'other') RETURN m.id"
    cypher("MATCH (m:Memory {userId: $id}) SET m.readBy = 'other'", id=uid)
    api.portal.call(api.service.database.write, "backfill.restart")
    api.portal.call(api.service.supervisor.backfill.run)
    assert not cypher(unread, id=uid)


def test_a_removed_link_retires_nothing_and_is_not_guessed_again(api, cypher, client, link, uid):
    client.confirm_revision(link.id)
    thread = client.within(thread_id="t")
    assert superseded(client) and "Leeds" not in thread.profile_block().text
    client.remove_revision(link.id)
    assert "Leeds" in thread.profile_block().text
    read_again(api, cypher, uid)
    assert (client.revisions(), superseded(client)) == ([], [])
    assert "since changed" not in client.context(QUESTION).text
    with pytest.raises(NotFoundError):
        client.confirm_revision(link.id)


def test_a_confirmed_link_retires_even_a_safety_limit_until_an_edit(api, cypher, client, uid):
    (allergy,) = client.record_turns("I am allergic to eggs.")
    (news,) = client.record_turns("I am no longer allergic to eggs.")
    (link,) = client.memory(allergy.id).revised_by
    assert not link.certain and allergy.text in stands(client)
    client.confirm_revision(link.id)
    read_again(api, cypher, uid)
    assert [(e.confirmed, e.certain) for e in client.revisions()] == [(True, True)]
    assert allergy.text not in stands(client)
    client.update_memory(news.id, text="I like trains.")
    assert allergy.text in stands(client) and not superseded(client)


def test_only_a_key_that_may_change_both_memories_judges_their_link(locked, link, uid):
    with pytest.raises(NotFoundError):
        Client(locked.url, locked.with_key(userId="other").secret).remove_revision(link.id)
    agent = Client(locked.url, locked.with_key(agentId=uid).secret, agent_id=uid)
    agent.remember("The office is in Leeds."), agent.remember("The office has moved to Bristol.")
    user = Client(locked.url, locked.with_key(userId="u", agentId=uid).secret)
    with pytest.raises(ForbiddenError):
        user.confirm_revision(agent.revisions()[0].id)
