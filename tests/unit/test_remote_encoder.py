"""The embedding client, against a stand-in that has each server's habits."""

import pytest

from graphsvc.language.models.endpoints import RemoteEncoder
from graphsvc.shared.errors import UnavailableError

pytestmark = pytest.mark.anyio

PATH = "/v1/embeddings"
TOO_LONG = 400, {"error": {"message": "This model's maximum context length is 512 tokens."}}


def lengths(call):
    """A text's vector is its length, so that a test sees what was embedded."""
    return {"data": [{"index": n, "embedding": [len(t)]} for n, t in enumerate(call.json["input"])]}


@pytest.fixture
async def embed(receiver):
    encoder = RemoteEncoder(receiver.url, "model", "sk-private", 60)

    async def embed(texts, *answers):
        receiver.answers[PATH] = list(answers)
        return [each[0] for each in await encoder.many(texts)]

    yield embed
    await encoder.close()


async def test_only_the_text_that_is_past_the_window_is_shortened(embed):
    def vllm(call):
        return (
            TOO_LONG if any(each.count(" ") > 512 for each in call.json["input"]) else lengths(call)
        )

    short, wordy, unbroken = await embed(["tide", "tide " * 520, "x" * 3000], vllm)
    assert (short, unbroken) == (4, 3000) and 1800 < wordy < 2560


@pytest.mark.parametrize("without", [{0}, {0, 1, 2}])
async def test_an_index_may_be_left_out(embed, without):
    rows = [{"embedding": [n + 1]} | ({} if n in without else {"index": n}) for n in range(3)]
    assert await embed(["a", "b", "c"], {"data": rows}) == [1, 2, 3]


async def test_a_rate_limit_is_waited_out_unless_the_wait_is_long(embed, receiver):
    assert await embed(["tide"], (429, {}, {"Retry-After": "0"}), lengths) == [4]
    with pytest.raises(UnavailableError, match="HTTP 429"):
        await embed(["tide"], (429, {}, {"Retry-After": "3600"}), lengths)
    assert len(receiver.calls) == 3


@pytest.mark.parametrize("status", [400, 401])
async def test_a_refusal_has_the_servers_words_and_not_the_key(embed, receiver, status):
    with pytest.raises(UnavailableError, match=f"HTTP {status}: .*No model for key …"):
        await embed(["tide " * 900] * 32, (status, {"error": "No model for key sk-private"}))
    assert len(receiver.calls) < 20


async def test_a_500_shortens_a_text_only_if_it_says_that_it_is_too_long(embed):
    def llama_cpp(call):
        too_large = 500, {"error": {"message": "input is too large to process"}}
        return too_large if len(call.json["input"][0]) > 2000 else lengths(call)

    assert 1500 <= (await embed(["tide " * 700], llama_cpp))[0] <= 2000
    with pytest.raises(UnavailableError, match="HTTP 500"):
        await embed(["tide " * 700], (500, "Out of memory"), lengths)
