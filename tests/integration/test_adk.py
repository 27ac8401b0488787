import re

import pytest
from google.adk.agents import LlmAgent
from google.adk.events import Event, EventActions
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.adk.tools import preload_memory

from graphsvc.adapters.adk import GraphsvcMemoryService
from tests.support.scripted import ForAdk, content

pytestmark = pytest.mark.anyio


async def test_what_one_session_heard_reaches_the_prompt_in_another(client, uid):
    memory, model = GraphsvcMemoryService(client), ForAdk(prompts=[])
    agent = LlmAgent(name="helper", model=model, tools=[preload_memory])

    async def tell(text, app="app", user=uid):
        sessions = InMemorySessionService()
        runner = Runner(app_name=app, agent=agent, session_service=sessions, memory_service=memory)
        id = (await sessions.create_session(app_name=app, user_id=user)).id
        async for _ in runner.run_async(user_id=user, session_id=id, new_message=content(text)):
            pass
        return await sessions.get_session(app_name=app, user_id=user, session_id=id)

    session = await tell("My parrot is called Mango.")
    for _ in range(2):
        await memory.add_session_to_memory(session)
    for whose in ({}, {"app": "another"}, {"user": f"{uid}-2"}):
        await tell("What is my parrot called?", **whose)
    assert ["Mango" in each for each in model.prompts[1:]] == [True, False, False]
    thread = client.within(agent_id="app", thread_id=session.id).thread()
    assert [each.role for each in thread.messages] == ["user", "assistant"]


async def test_the_callback_keeps_the_instruction_the_same_and_the_session_clean(client, uid):
    client.record_turns("I'm allergic to peanuts.", "I left my umbrella at the Blue Lantern.")
    model, sessions = ForAdk(prompts=[]), InMemorySessionService()
    agent = LlmAgent(
        name="a", model=model, before_model_callback=GraphsvcMemoryService(client).with_memory
    )
    runner = Runner(app_name="app", agent=agent, session_service=sessions)
    texts = ["I am vegan now.", "Where did I leave my umbrella?"]
    await runner.run_debug(texts, user_id=uid, session_id="s", quiet=True)
    (first, _), (second, contents) = (
        re.split(r"\[Content\(|\[UserContent\(", each) for each in model.prompts
    )
    assert "peanuts" in first == second and "Lantern" in contents.partition(texts[1])[2]
    assert "Lantern" not in str(
        await sessions.get_session(app_name="app", user_id=uid, session_id="s")
    )


async def test_thoughts_parts_and_rewound_events_are_not_kept(client, uid):
    def event(id, text, **more):
        return Event(invocation_id=id, author="user", content=content(text), **more)

    memory = GraphsvcMemoryService(client)
    thought = Event(invocation_id="1", author="a", content=content("Hmm", "model", thought=True))
    events = [event("1", "Kept"), event("1", "Ke", partial=True), thought, event("2", "Undone")]
    session = Session(id="s", app_name="app", user_id=uid, events=events)
    await memory.add_session_to_memory(session)
    undo = EventActions(rewind_before_invocation_id="2")
    session.events += [Event(invocation_id="3", author="user", actions=undo), event("4", "After")]
    await memory.add_session_to_memory(session)
    thread = client.within(agent_id="app", thread_id="s").thread()
    assert [each.text for each in thread.messages] == ["Kept", "After"]


async def test_an_entry_comes_back_with_its_author_time_and_metadata(client, uid):
    memory, whose = GraphsvcMemoryService(client), {"app_name": "app", "user_id": uid}
    given = {
        "author": "desk",
        "timestamp": "2026-01-02T03:04:05+00:00",
        "custom_metadata": {"a": 1},
    }
    await memory.add_memory(
        **whose, memories=[MemoryEntry(content=content("Sits in row 12"), **given)]
    )
    (found,) = (await memory.search_memory(**whose, query="Which row do I sit in?")).memories
    assert found.model_dump(include=set(given)) == given
    await memory.delete_memory(**whose, memory_id=found.id)
    for query in ("Which row do I sit in?", ""):
        assert (await memory.search_memory(**whose, query=query)).memories == []
