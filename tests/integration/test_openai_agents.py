import json

import pytest
from agents import (
    Agent,
    RunConfig,
    Runner,
    Session,
    SessionSettings,
    SQLiteSession,
    function_tool,
)
from agents.testing import ScriptedModel, assistant_message, function_call
from more_itertools import chunked

from graphsvc.adapters.openai_agents import GraphsvcSession, instructions, move_block

pytestmark = pytest.mark.anyio


async def test_what_one_session_heard_reaches_the_prompt_in_another(client, uid):
    @function_tool
    def weather() -> str:
        return "Sunny"

    replies = ([assistant_message(text)] for text in ("Noted.", "Welcome.", "Nori.", "No idea."))
    model = ScriptedModel([[function_call("weather", {}, call_id="1")], *replies])
    whose = instructions(lambda run: client.within(user_id=run.context), "Be brief.")
    agent = Agent(name="Helper", instructions=whose, model=model, tools=[weather])

    async def tell(text, thread, user=uid):
        session = GraphsvcSession(client.within(user_id=user), thread)
        await Runner.run(agent, text, session=session, context=user)
        return model.last_call

    await tell("My tortoise is called Nori.", "a")
    history = (await tell("Thanks.", "a")).input
    kinds = [each.get("role") or each["type"] for each in history]
    assert kinds == ["user", "function_call", "function_call_output", "assistant", "user"]
    asked = await tell("What is my tortoise called?", "b")
    assert len(asked.input) == 1
    assert "Nori" in asked.system_instructions and "Be brief." in asked.system_instructions
    stranger = await tell("What is my tortoise called?", "b", f"{uid}-2")
    assert "Nori" not in stranger.system_instructions


async def test_the_block_moves_to_the_question_and_into_no_session(client):
    client.record_turns("I'm allergic to peanuts.", "I left my umbrella at the Blue Lantern.")
    model, session = (
        ScriptedModel([[assistant_message("Noted.")]] * 2),
        GraphsvcSession(client, "s"),
    )
    agent = Agent(name="A", instructions=instructions(client.within(thread_id="s")), model=model)
    config, systems = RunConfig(call_model_input_filter=move_block), []
    for text in ("I am vegan now.", "Where did I leave my umbrella?"):
        await Runner.run(agent, text, session=session, run_config=config)
        systems.append(model.last_call.system_instructions)
    assert "peanuts" in systems[0] == systems[1]
    assert "Blue Lantern" in model.last_call.input[-1]["content"]
    assert "Lantern" not in str(await session.get_items())


async def test_the_session_answers_as_the_sdks_own_does(client):
    items = [
        {"role": "user", "content": "ok"},
        {"role": "user", "content": "ok"},
        {"role": "user", "content": ""},
        {"type": "reasoning", "id": "r", "summary": []},
        {
            "role": "user",
            "content": [{"type": "input_image", "image_url": "data:," + "A" * 200_000}],
        },
        {"role": "assistant", "content": [{"type": "output_text", "text": "Café \ud83d\ude00"}]},
    ]

    async def answers(session):
        assert isinstance(session, Session)
        seen = [
            await session.pop_item(),
            await session.add_items([]),
            await session.add_items(items),
        ]
        seen += [await session.get_items(limit) for limit in (None, 0, 2, 99)]
        seen += [await session.pop_item(), await session.pop_item(), await session.get_items()]
        return [*seen, await session.clear_session(), await session.get_items()]

    await (other := GraphsvcSession(client, "other")).add_items(items[:1])
    last_three = SessionSettings(limit=3)
    ours = await answers(GraphsvcSession(client, "s", last_three))
    assert ours == await answers(SQLiteSession("s", session_settings=last_three))
    assert await other.get_items() == items[:1]


async def test_after_a_wipe_the_summary_stands_for_the_older_items(client):
    session = GraphsvcSession(client, "s")
    texts = "We decided to hire the hall on 4 May.", "The band costs 300 euros.", "Fine."
    await session.add_items([{"role": "user", "content": text} for text in texts])
    client.within(thread_id="s").safe_wipe(1, keep_last=1)
    summary, last = await session.get_items()
    assert "hire the hall" in summary["content"] and last["content"] == "Fine."


def reasoned_call(number):
    call = {"call_id": f"c{number}", "name": "tide", "arguments": "{}"}
    return [
        {"role": "user", "content": f"When is tide {number}?"},
        {"type": "reasoning", "id": f"rs_{number}", "summary": []},
        {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": "Looking."},
        {"type": "function_call", "id": f"fc_{number}", **call},
        {"type": "function_call_output", "call_id": f"c{number}", "output": "06:10"},
        {"type": "reasoning", "id": f"rs_{number}b", "summary": []},
        {"type": "message", "id": f"msg_{number}b", "role": "assistant", "content": "At 06:10."},
    ]


@pytest.mark.parametrize("batch", [1, 99])
@pytest.mark.parametrize(("keep_last", "kept"), [(1, 2), (2, 2), (3, 6), (4, 6), (5, 6), (7, 7)])
async def test_a_wipe_never_parts_reasoning_from_what_follows_it(client, batch, keep_last, kept):
    items = [{"role": "user", "content": "Hello"}, *reasoned_call(1)]
    for some in chunked(items, batch):
        await GraphsvcSession(client, "s").add_items(some)
    client.within(thread_id="s").safe_wipe(1, keep_last=keep_last)
    assert (await GraphsvcSession(client, "s").get_items())[1:] == items[-kept:]


async def test_a_call_that_a_wipe_has_already_parted_loses_its_id(api, client, user):
    untied = [
        {"text": "An item", "metadata": {"piece": json.dumps(each), "number": 1, "of": 1}}
        for each in reasoned_call(1)
    ]
    api.record(user | {"threadId": "s"}, *untied)
    client.within(thread_id="s").safe_wipe(1, keep_last=4)
    items = await GraphsvcSession(client, "s").get_items()
    assert [each.get("id") for each in items[1:]] == [None, None, "rs_1b", "msg_1b"]
