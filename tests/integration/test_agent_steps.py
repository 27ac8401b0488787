"""The AGENT action, and the chat model's ways."""

import pytest

from tests.support.flows import ask
from tests.support.remotes import tool_call


def test_an_agent_gets_its_prompt_memory_and_thread(api, flows, chat, uid):
    model = chat.model("Book the Alfama guest house.", "Booked.")
    agent = flows.agent(model=model, systemPrompt="Answer briefly.")
    api.remember({"userId": uid}, "I always stay in Alfama when I visit Lisbon.")
    steps = {"plan": ask("Where should I stay in {{input.town}}?"), "book": ask("Do it.")}
    run = flows.once(flows.save(agent, **steps), input={"town": "Lisbon"}, user=uid)

    first, second = (request["messages"] for request in chat.requests[model])
    assert all(part in first[0]["content"] for part in ("Clerk", "Answer briefly.", "Alfama"))
    assert [(each["role"], each["content"]) for each in second[1:]] == [
        ("user", "Where should I stay in Lisbon?"),
        ("assistant", "Book the Alfama guest house."),
        ("user", "Do it."),
    ]
    assert (run["output"], list(run["usage"].values())) == ("Booked.", [200, 60, 40, 260])
    assert run["checkpoints"][-1] == {"type": "OUTPUT", "text": "Booked."}
    assert len(api.thread(run["scope"])["messages"]) == 4


def test_an_agents_insight_reaches_the_next_runs_prompt(flows, chat):
    insight = "The supplier's invoices arrive in dollars, so convert them first."
    model = chat.model(
        tool_call("add_checkpoint", type="nonsense", text="x"),
        tool_call("add_checkpoint", type="insight", text=insight),
        "Paid.",
    )
    workflow = flows.save(flows.agent(model=model), pay=ask("Pay the supplier's invoices."))
    run = flows.once(workflow)
    assert run["checkpoints"][0] == {"type": "INSIGHT", "text": insight}
    assert run["usage"]["totalTokens"] == 3 * 130
    assert "Give JSON" in chat.requests[model][1]["messages"][-1]["content"]
    flows.once(workflow)
    assert "in dollars" in chat.requests[model][-1]["messages"][0]["content"]


def test_a_long_run_stays_within_its_window(flows, chat):
    model = chat.model(
        lambda request: (
            f"We decided on plan {request['messages'][-1]['content']}. " + "Filler goes on. " * 90
        )
    )
    steps = {f"step{n}": ask(f"number {n}") for n in range(8)}
    run = flows.once(flows.save(flows.agent(model=model, contextWindow=2048), **steps))
    prompts = ["".join(each["content"] for each in r["messages"]) for r in chat.requests[model]]
    assert run["status"] == "SUCCESS"
    assert max(map(len, prompts)) / 4 < 2048 * 0.56
    assert "[CONTEXT REFRESHED]" in prompts[-1]
    assert "plan number 0" in prompts[-1]


def test_with_no_model_the_setting_is_named(flows):
    run = flows.once(flows.save(think=ask("Hello")))
    assert (run["status"], "GRAPHSVC_LLM_MODEL" in run["error"]) == ("ERROR", True)


@pytest.mark.parametrize(
    "replies",
    [
        ["<think>Let me\nsee.</think>\nFour."],
        ["Let me see.</think>Four."],
        [{"content": "Four.", "reasoning": "Let me see."}],
        [{"content": [{"type": "thinking"}, {"type": "text", "text": "Four."}]}],
        [(503, b""), "Four."],
        [lambda request: (400, b"Tools are off") if "tools" in request else "Four."],
    ],
    ids=["tags", "open tag", "field", "parts", "busy", "no tools"],
)
def test_only_the_answer_is_kept(flows, chat, replies):
    agent = flows.agent(model=chat.model(*replies))
    assert flows.once(flows.save(agent, add=ask("Two and two?")))["output"] == "Four."


@pytest.mark.parametrize(
    ("reply", "error", "tokens"),
    [
        ({"content": "<think>Let me", "finish_reason": "length"}, "ran out of tokens", 130),
        ({"content": "Two and", "finish_reason": "length"}, "ran out of tokens", 130),
        ({"content": "Two and", "finish_reason": "content_filter"}, "content filter", 130),
        ((401, b"chat-key is wrong"), "HTTP 401: … is wrong", 0),
        ((200, b"<html>"), "did not answer with a chat completion", 0),
        (tool_call("launch"), "never answered", 9 * 130),
    ],
    ids=["thinking", "cut", "filtered", "key", "html", "loop"],
)
def test_a_models_failure_is_told_and_paid_for(flows, chat, reply, error, tokens):
    run = flows.once(flows.save(flows.agent(model=chat.model(reply)), add=ask("Two and two?")))
    assert (error in run["error"], run["usage"]["totalTokens"]) == (True, tokens)


@pytest.mark.parametrize(
    ("last", "output"), [({"content": None}, "Four."), ("Noted.", "Four.\n\nNoted.")]
)
def test_an_answer_that_comes_with_a_tool_call_is_kept(flows, chat, last, output):
    answer = tool_call("add_checkpoint", type="INSIGHT", text="Add first.") | {"content": "Four."}
    agent = flows.agent(model=chat.model(answer, last))
    assert flows.once(flows.save(agent, add=ask("Two and two?")))["output"] == output


def test_thinking_that_only_the_total_has_is_counted(flows, chat):
    usage = {"prompt_tokens": 400, "completion_tokens": 44, "total_tokens": 1016}
    model = chat.model((200, {"choices": [{"message": {"content": "Four."}}], "usage": usage}))
    run = flows.once(flows.save(flows.agent(model=model), add=ask("Two and two?")))
    assert list(run["usage"].values()) == [400, 616, 572, 1016]


def test_a_model_that_takes_tools_only_without_reasoning_keeps_its_tool(flows, chat, caplog):
    refusal = 400, b"Function tools with reasoning_effort are not supported. Set it to 'none'."
    model = chat.model(lambda request: "Four." if request.get("reasoning_effort") else refusal)
    flows.once(flows.save(flows.agent(model=model), first=ask("Two and two?"), second=ask("Sure?")))
    assert ["tools" in each for each in chat.requests[model]] == [True] * 3
    assert caplog.text.count("takes tools only without reasoning") == 1
