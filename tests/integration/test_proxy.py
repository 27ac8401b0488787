"""The real `openai` SDK, through the proxy, to a loopback model."""

import httpx
import openai
import pytest

from graphsvc.shared.injected import BLOCK_HEADER, PROFILE_HEADER
from graphsvc.store.managed.server import free_port
from tests.support.api import ADMIN_KEY, eventually
from tests.support.upstream import BREAK, HOLD, KEY, chunk

ALLERGY = "I'm severely allergic to peanuts."


def sdk(served, key="none", **headers):
    named = {f"X-Graphsvc-{name}": value for name, value in headers.items()}
    return openai.OpenAI(
        base_url=f"{served.url}/v1", api_key=key, max_retries=0, default_headers=named
    )


def history(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": e} for n, e in enumerate(texts)]


def talk(client, *texts, stream=False, **more):
    reply = client.chat.completions.create(
        model="m", messages=history(*texts), stream=stream, **more
    )
    if not stream:
        return reply.choices[0].message.content
    return "".join(each.choices[0].delta.content or "" for each in reply)


@pytest.fixture
def said(api, user):
    return lambda: api.texts(user, kinds=["turn"])[::-1]


@pytest.mark.parametrize("stream", [False, True])
def test_memory_is_added_where_it_spoils_no_cache(proxy, upstream, api, user, uid, said, stream):
    client = sdk(proxy)
    assert talk(client, ALLERGY, user=uid, stream=stream) == "Noted."
    assert said() == [ALLERGY, "Noted."]
    api.record(user, "Last Friday I left my umbrella at the Blue Lantern.")

    asked = ["Where did I leave my umbrella?"]
    talk(client, *asked, user=uid, stream=stream)
    system, question = upstream.messages
    assert system["content"].startswith(PROFILE_HEADER) and ALLERGY in system["content"]
    assert question["content"].startswith(f"{asked[0]}\n\n{BLOCK_HEADER}")
    assert "Blue Lantern" in question["content"]

    for text in ("I am vegan now, and my dog is called Biscuit.", "What is my dog called?"):
        talk(client, *(asked := [*asked, "Noted.", text]), user=uid, stream=stream)
        assert upstream.messages[:-1] == [system, *history(*asked[:-1])]
    assert "Biscuit" not in upstream.messages[-1]["content"], "the history has it already"
    talk(client, "Where did I leave my umbrella?", user=f"{uid}-2")
    assert upstream.messages == history("Where did I leave my umbrella?")


def test_tools_images_and_unknown_fields_pass_unchanged(proxy, upstream, api, user, uid, said):
    api.remember(user, ALLERGY)
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": "user", "content": [{"type": "text", "text": "Which plant?"}, image], "x": 1},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "fern"},
    ]
    body = {"model": "m", "messages": messages, "user": uid, "seed": 2**63, "new": {"a": [0.1]}}
    choice = {"message": {"content": "<think>Hm.</think>A fern."}, "finish_reason": "stop"}
    upstream.replies = [(200, answer := {"choices": [choice], "odd": 1}, {"x-ratelimit-left": 9})]
    headers = {"Authorization": "Bearer mine", "api-key": "mine", "Cookie": "a=mine"}
    response = proxy.http.post("/v1/chat/completions", json=body, headers=headers)
    assert (response.json(), response.headers["x-ratelimit-left"]) == (answer, "9")

    (sent,) = upstream.calls
    assert sent.headers["Authorization"] == f"Bearer {KEY}" and "mine" not in str(sent.headers)
    assert ALLERGY in (passed := sent.json)["messages"][0]["content"].pop()["text"]
    assert passed == body
    assert said() == ["Which plant?", "A fern."]
    assert [each.id for each in sdk(proxy).models.list()] == ["m"]


def test_a_stream_is_not_buffered_and_a_hang_up_cancels_the_call(proxy, upstream, uid, said):
    upstream.replies = [[chunk(content="Half"), HOLD, chunk("stop"), "[DONE]"]]
    create = sdk(proxy, user=uid).chat.completions.create
    with create(model="m", messages=history("Tell me a story."), stream=True) as stream:
        assert next(stream).choices[0].delta.content == "Half"
    assert upstream.hung_up.wait(120)
    assert eventually(said) == ["Tell me a story."]


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ([BREAK], "peer closed|Connection error"),
        ([{"error": {"message": "Overloaded"}}], "Overloaded"),
        ([chunk("length"), "[DONE]"], None),
        ([], None),
    ],
)
def test_a_broken_reply_is_never_stored(proxy, upstream, uid, said, ending, error):
    upstream.replies, client = [[chunk(content="Take the"), *ending]], sdk(proxy, user=uid)
    if error:
        with pytest.raises(Exception, match=error):
            talk(client, "Which pill?", stream=True)
    else:
        assert talk(client, "Which pill?", stream=True) == "Take the"
    assert eventually(said) == ["Which pill?"]
    talk(client, "Which pill?", "Take the", "Go on.")
    assert said() == ["Which pill?", "Go on.", "Noted."]


def test_the_upstreams_errors_pass_with_their_retry_after(proxy, upstream, serve_with, uid):
    refusal = {"error": {"message": "Slow down", "code": "rate"}}
    upstream.replies = [(429, refusal, {"Retry-After": 7}), (401, {"error": f"Bad {KEY}"}, {})]
    with pytest.raises(openai.RateLimitError) as limited:
        talk(sdk(proxy, user=uid), "Hello", stream=True)
    response = limited.value.response
    assert (response.json(), response.headers["Retry-After"]) == (refusal, "7")
    with pytest.raises(openai.AuthenticationError) as refused:
        talk(sdk(proxy, user=uid), "Hello")
    assert refused.value.response.json() == {"error": "Bad [secret]"}
    nowhere = serve_with(proxy=True, llm_url=f"http://127.0.0.1:{free_port()}")
    with pytest.raises(openai.InternalServerError, match=r"502.*GRAPHSVC_LLM_URL"):
        talk(sdk(nowhere, user=uid), "Hello")


@pytest.mark.parametrize("thread", [{}, {"thread": "t"}])
@pytest.mark.parametrize("window", [3, 4, 99])
def test_each_turn_is_stored_once_in_one_thread(proxy, upstream, client, uid, said, thread, window):
    texts = ["I keep bees.", "How many?"]
    for question, reply in (
        ("Four hives.", "More?"),
        ("Go on.", "Done."),
        ("Go on.", "That's all."),
    ):
        texts += [question]
        upstream.replies = [reply]
        sent = history(*texts)[-window:]
        sdk(proxy, user=uid, **thread).chat.completions.create(model="m", messages=sent)
        texts += [reply]
    assert said() == texts and len(client.threads().nodes) == 1


def test_a_reply_that_is_asked_for_again_replaces_the_first_once_it_is_whole(
    proxy, upstream, uid, said
):
    upstream.replies = ["Call it Rex.", [chunk(content="Call it")], "Call it Fido."]
    for expected in ("Rex", "Rex", "Fido"):
        talk(sdk(proxy, user=uid), "Name my new dog.", stream=True)
        assert said() == ["Name my new dog.", f"Call it {expected}."]
        assert "Rex" not in str(upstream.messages)


@pytest.mark.parametrize(("thread", "left"), [({"thread": "t"}, []), ({}, ["In May.", "Noted."])])
def test_an_edit_replaces_the_old_branch_only_in_a_named_thread(proxy, uid, said, thread, left):
    client, opening = sdk(proxy, user=uid, **thread), ["Plan my trip.", "Noted."]
    talk(client, opening[0])
    for month in ("In May.", "In June."):
        talk(client, *opening, month)
    assert said() == [*opening, *left, "In June.", "Noted."]


def test_a_client_that_sends_no_history_loses_nothing(proxy, uid, said):
    client, example = sdk(proxy, user=uid, thread="t"), ["Say hello.", "Hello!"]
    for text in ("I live in Cork.", "I play the oboe.", "I live in Cork."):
        talk(client, *example, text)
    assert said() == [*example, "I live in Cork.", "Noted.", "I play the oboe.", "Noted."]


def test_open_webuis_own_prompts_are_not_the_users_words(proxy, upstream, uid, said):
    client = sdk(proxy).with_options(default_headers={"X-OpenWebUI-User-Id": uid})
    talk(client, "### Task:\nAnswer from this.\n<context>A manual</context>\n\nHow do I reset it?")
    talk(client, title := "### Task:\nMake a title.\n<chat_history>USER: Hi</chat_history>")
    assert upstream.messages == history(title)
    talk(sdk(proxy, memory="off"), "Sort this list.")
    assert said() == ["How do I reset it?", "Noted."]


def test_keys_limits_and_metrics_apply(serve_with, upstream, api, user, uid, said):
    served = serve_with(
        proxy=True, llm_url=upstream.url, llm_key=None, admin_key=ADMIN_KEY, rate_limit=1
    )
    own, reader = (api.with_key(role, **user).secret for role in ("WRITER", "READER"))
    refusals = [
        (sdk(served, "wrong", user=uid), openai.AuthenticationError, "valid key"),
        (sdk(served, reader), openai.PermissionDeniedError, "WRITER"),
        (sdk(served, own, user="another"), openai.PermissionDeniedError, "only for"),
        (sdk(served, ADMIN_KEY), openai.BadRequestError, "X-Graphsvc-User"),
    ]
    for client, kind, message in refusals:
        with pytest.raises(kind, match=message):
            talk(client, "Hello")
    assert upstream.calls == []
    talk(sdk(served, own), "Hello")
    assert said() == ["Hello", "Noted."] and "Authorization" not in upstream.calls[0].headers
    assert (
        'graphsvc_operations_total{code="OK",field="proxy"} 1' in served.http.get("/metrics").text
    )
    with pytest.raises(openai.RateLimitError):
        for _ in range(1000):
            sdk(served, own).models.list()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"{", "not JSON"),
        (b'{"messages": "Hi"}', "list of objects"),
        (b'{"messages": [], "user": 7}', "a string"),
    ],
)
def test_bad_input_is_refused_in_openais_shape(proxy, api, body, message):
    response = proxy.http.post("/v1/chat/completions", content=body)
    assert response.status_code == 400 and message in response.json()["error"]["message"]
    assert "GRAPHSVC_PROXY" in api.http.post("/v1/chat/completions", content=body).text
    assert proxy.http.post("/v1/embeddings").status_code == httpx.codes.NOT_FOUND


def test_a_group_gets_only_the_message_that_its_member_shares(proxy, upstream, uid):
    talk(sdk(proxy, Group=uid), "The CSV export is for my tax return.", user=uid)
    talk(sdk(proxy, Group=uid, Share="on"), "The CSV export keeps timing out.", user=uid)
    talk(sdk(proxy, Group=uid), "Has anyone had trouble with the CSV export?", user=f"{uid}-2")
    sent = str(upstream.messages)
    assert ("timing out" in sent, "tax return" in sent) == (True, False)
