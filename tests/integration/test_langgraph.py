import json

import httpx
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, SummarizationMiddleware
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore

from graphsvc.adapters.langgraph import GraphsvcStore, MemoryHook
from graphsvc.client import Client
from tests.support.scripted import for_langgraph


def tell(graph, text, **ids):
    return graph.invoke({"messages": [("user", text)]}, {"configurable": ids})


@pytest.mark.anyio
async def test_what_one_thread_heard_reaches_the_prompt_in_another(client, uid):
    def weather() -> str:
        """Gives the weather."""
        return "Sunny"

    call = AIMessage("", tool_calls=[{"name": "weather", "args": {}, "id": "1"}])
    model = for_langgraph(call, "A fine name.", "Glad to help.", "Pickle.", "No idea.")
    agent = create_agent(
        model,
        [weather],
        system_prompt="Be brief.",
        middleware=[MemoryHook(client)],
        checkpointer=InMemorySaver(),
    )
    tell(agent, "My cat is called Pickle.", thread_id="a")
    tell(agent, "Thanks.", thread_id="a")
    question = {"messages": [("user", "What is my cat called?")]}
    state = await agent.ainvoke(question, {"configurable": {"thread_id": "b"}})
    tell(agent, "What is my cat called?", thread_id="c", user_id=f"{uid}-2")

    (system, _), strangers = model.prompts[-2:]
    assert system.text.startswith("Be brief.") and "Pickle" in system.text
    assert [each.text for each in strangers] == ["Be brief.", "What is my cat called?"]
    assert [each.type for each in state["messages"]] == ["human", "ai"]
    recorded = [each.text for each in client.within(thread_id="a").thread().messages]
    assert recorded == ["My cat is called Pickle.", "A fine name.", "Thanks.", "Glad to help."]


def test_the_system_message_stays_the_same_and_the_block_follows_the_question(client):
    client.record_turns("I'm allergic to peanuts.", "I left my umbrella at the Blue Lantern.")
    model = for_langgraph("Noted.", "There.")
    agent = create_agent(model, middleware=[MemoryHook(client)], checkpointer=InMemorySaver())
    for text in ("I am vegan now.", "Where did I leave my umbrella?"):
        state = tell(agent, text, thread_id="a")
    first, second = model.prompts
    assert "peanuts" in first[0].text == second[0].text
    assert second[-1].text.startswith(f"{text}\n\n") and "Blue Lantern" in second[-1].text
    assert state["messages"][-2].text == text


def test_a_summary_is_never_the_users_word_and_what_was_redacted_is_not_stored(client):
    def look() -> str:
        """Looks."""
        return "Nothing"

    client.record_turns("I left my umbrella at the Blue Lantern.")
    calls = (
        AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": f"{n}"}]) for n in range(4)
    )
    model, summariser = for_langgraph(*calls, "Found."), for_langgraph(*["Tools were used."] * 9)
    middleware = [
        MemoryHook(client),
        PIIMiddleware("email"),
        SummarizationMiddleware(summariser, trigger=("messages", 5), keep=("messages", 2)),
    ]
    agent = create_agent(model, [look], middleware=middleware)
    tell(agent, "Where did I leave my umbrella? Mail ada@example.com", thread_id="a")
    assert [each.text for each in client.within(thread_id="a").thread().messages] == [
        "Where did I leave my umbrella? Mail [REDACTED_EMAIL]",
        "Found.",
    ]
    (summary,) = (each.text for each in model.prompts[-1] if each.type == "human")
    assert "Tools were used." in summary and "Blue Lantern" in summary


def test_a_graph_of_ones_own_uses_the_hook_and_the_store(client):
    hook, model = MemoryHook(client), for_langgraph("Noted.", "Oslo.")

    def reply(state, *, store):
        store.put(("asked",), str(len(model.prompts)), {"text": state["messages"][-1].text})
        return {"messages": model.invoke(hook.with_block(state["messages"]))}

    builder = StateGraph(MessagesState).add_sequence([reply, ("record", hook.record)])
    graph = builder.add_edge(START, "reply").compile(store=GraphsvcStore(client))
    tell(graph, "I live in Oslo.", thread_id="a")
    tell(graph, "Where do I live?", thread_id="b")
    assert "I live in Oslo." in model.prompts[-1][0].text
    assert graph.store.get(("asked",), "0").value == {"text": "I live in Oslo."}


def test_the_store_answers_as_langgraphs_own_does(client):
    def answers(store):
        for number, name in enumerate(["kim", "kim_lee", "kim-lee", "Kim"]):
            store.put(("users", name), "a", {"text": "same", "n": number, "big": 2**70})
            store.put(("users", name, "notes"), "b/c", {"text": "same", "deep": {"n": number}})
        store.put(("users", "kim"), "a", {"text": "new", "n": 9}, index=False)
        store.put(("users",), "kim", {})
        store.put(("users", "Kim"), "b", {"text": "stays"})
        store.delete(("users", "Kim"), "a")
        store.delete(("users", "Kim"), "none")
        searches = [
            store.search(("users", "kim")),
            store.search(("users",), filter={"n": {"$eq": 2}}),
            store.search(("users",), filter={"deep": {"n": 1}}),
            store.search(("user",)),
            store.search((), limit=100),
        ]
        return (
            [{(each.namespace, each.key): each.value for each in found} for found in searches],
            [store.get(("users", "Kim"), "a"), store.get(("users", "kim"), "a").value],
            store.list_namespaces(),
            store.list_namespaces(prefix=("users", "*"), suffix=("notes",), limit=2, offset=1),
            store.list_namespaces(max_depth=1),
        )

    assert answers(store := GraphsvcStore(client)) == answers(InMemoryStore())
    assert [each.value["n"] for each in store.search((), filter={"n": {"$gte": 2}})] == [9, 2]


@pytest.mark.anyio
async def test_the_store_ranks_pages_and_keeps_scopes_apart(client, uid):
    store = GraphsvcStore(client)
    for key, text in enumerate(["Loves sushi", "Drives a van", "Plays the oboe"]):
        await store.aput(("m",), str(key), {"text": text})
    first = store.get(("m",), "1")
    store.put(("m",), "1", {"text": "Drives a lorry"})
    again = store.get(("m",), "1")
    assert again.created_at == first.created_at < again.updated_at

    ranked = await store.asearch(("m",), query="Which musical instrument?")
    assert ranked[0].key == "2" and ranked[0].score > ranked[1].score
    paged = [store.search(("m",), limit=2, offset=offset) for offset in (0, 2)]
    assert [[each.key for each in page] for page in paged] == [["1", "2"], ["0"]]
    assert GraphsvcStore(client.within(agent_id=uid)).search(()) == []
    assert not client.context("Who plays the oboe?")


def test_a_page_of_a_search_reads_no_more_than_it_needs(api, client, uid):
    GraphsvcStore(client).batch(PutOp(("n",), f"{n}", {"n": n}, index=False) for n in range(12))
    sizes = []

    class Counting(httpx.HTTPTransport):
        def handle_request(self, request):
            sizes.append(json.loads(request.content)["variables"]["first"])
            return super().handle_request(request)

    with Client(api.url, user_id=uid, transport=Counting()) as counted:
        found = GraphsvcStore(counted).search(("n",), limit=2, offset=1)
    assert ([each.key for each in found], sizes) == (["10", "9"], [3])
