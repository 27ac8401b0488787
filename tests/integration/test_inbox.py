"""Notifications wait for their reader."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

from graphsvc.api.http import server as http_server
from graphsvc.api.http.app import Api
from graphsvc.client import Action, Client
from tests.support.api import eventually


def notify(client, *texts):
    agent = client.within(agent_id=client.scope["user_id"])
    workflow = agent.save_workflow(None, "Tell", {"tell": Action("NOTIFY", "{{input}}")}).id
    for text in texts:
        run = agent.start_run(workflow, text).id
        eventually(lambda run=run: agent.run(run).status == "SUCCESS")


def test_they_are_listed_and_marked_read_by_their_user_alone(api, client, uid):
    notify(client, "one", "two")
    two, one = client.inbox().nodes
    assert (one.text, two.text, one.read_at, one.late) == ("one", "two", None, False)
    with Client(api.url, api.with_key(userId="stranger").secret) as stranger:
        assert (stranger.inbox().nodes, stranger.mark_read(one.id)) == ([], 0)
    with Client(api.url, api.with_key(userId=uid).secret) as own:
        assert (own.mark_read(one.id), own.mark_read(one.id)) == (1, 0)
    unread = client.inbox(unread=True, count=True)
    assert ([each.id for each in unread.nodes], unread.total_count) == ([two.id], 1)


def test_a_subscriber_is_replayed_what_came_after_one(client):
    notify(client, "one", "two")
    with client.notifications(after=client.inbox().nodes[-1].id) as events:
        notify(client, "three")
        assert [each.text for each in islice(events, 2)] == ["two", "three"]


def test_the_client_resumes_by_itself_and_misses_nothing(api, settings, client, uid):
    def serve(stack, port):
        (app := Api(settings)).attach(api.service)
        listener = stack.enter_context(http_server.listen(settings, "127.0.0.1", port))
        serving = http_server.serving(app, listener)
        stack.enter_context(api.portal.wrap_async_context_manager(serving))
        return listener.getsockname()[1]

    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        port = serve(stack, 0)
        with Client(f"http://127.0.0.1:{port}", user_id=uid) as own, own.notifications() as events:
            heard = pool.submit(lambda: [each.text for each in islice(events, 2)])
            stack.close()
            notify(client, "while it was down")
            serve(stack, port)
            notify(client, "afterwards")
            assert heard.result(120) == ["while it was down", "afterwards"]


def test_a_reminder_that_came_due_long_ago_fires_late(client, stepped):
    client.remind("Take the insulin", "in 2 hours")
    stepped.advance(hours=4)
    (sent,) = client.inbox().nodes
    assert (sent.text, sent.late) == ("Take the insulin", True)


def test_the_same_reminder_set_twice_is_one(client):
    """Field report F77."""
    asked = [
        ("Water the ferns", "every day at 7pm"),
        ("water the ferns.", "daily at 19:00"),
        ("Feed the cat", "every day at 7pm"),
        ("Water the ferns", "every day at 8am"),
        ("Stretch", "in 20 minutes"),
        ("Stretch", "in 20 minutes"),
    ]
    ids = [client.remind(*each).id for each in asked]
    assert [ids.index(id) for id in ids] == [0, 0, 2, 3, 4, 4]
    first, again = (client.remind("Pay", at, idempotency_key="k") for at in ("at 7am", "at 9am"))
    assert first.id == again.id
