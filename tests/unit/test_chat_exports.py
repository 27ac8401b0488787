"""The exports of chat apps. The files in tests/samples/exports are model-written."""

import json
import zipfile
from pathlib import Path

import pytest

from graphsvc.chatlog.formats import read_log
from graphsvc.chatlog.mem0 import read_notes
from graphsvc.shared.errors import GraphsvcError
from graphsvc.shared.limits import MAX_TEXT_CHARS

SAMPLES = Path(__file__).parents[1] / "samples/exports"
CHOIR = [
    ("Odile", "Rehearsal is in the crypt this week.\nBring a warm coat."),
    ("Ferran", "I can drive three people."),
]


def messages_in(path):
    return read_log(path).messages()


def said(path):
    return [(each.turn.speaker or each.turn.role, each.turn.text) for each in messages_in(path)]


def sample(name):
    return json.loads((SAMPLES / name).read_bytes())


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="export.json"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return saved


@pytest.fixture
def zipped(tmp_path):
    def zipped(files):
        with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(
                    name, content if isinstance(content, bytes) else json.dumps(content)
                )
        return tmp_path / "export.zip"

    return zipped


def test_parts_give_their_text_and_no_image_data():
    assert [text for _, text in said(SAMPLES / "parts.json")] == [
        "This is the fern on my landing. Why is it browning?\n[image_url]",
        "Dry air, most likely.",
        "[image_url]",
        "I water it on Sundays.",
    ]
    assert "base64" not in repr(messages_in(SAMPLES / "parts.json"))


@pytest.mark.parametrize("current_node", ["n4", None])
def test_chatgpt_gives_only_the_branch_that_was_kept(saved, current_node):
    path = saved([sample("chatgpt-conversations.json")[0] | {"current_node": current_node}])
    assert said(path) == [
        ("user", "I grow leeks on plot 14. When do I lift them?"),
        ("assistant", "From October, as you need them."),
        ("user", "Here is the bed today."),
    ]
    first = messages_in(path)[0]
    assert (first.thread, str(first.turn.occurred_at)) == (
        "c-allot",
        "2026-03-01 10:00:00.250000+00:00",
    )


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"recipient": "python"}, None),
        ({"author": {"role": "tool"}}, None),
        ({"metadata": {"is_visually_hidden_from_conversation": True}}, None),
        ({"content": {"content_type": "thoughts", "thoughts": [{"content": "Hm"}]}}, None),
        (
            {"content": {"parts": [{"content_type": "audio_transcription", "text": "Soon."}]}},
            "Soon.",
        ),
        ({"content": {"parts": ["Soon. \ue200cite\ue202turn0search3\ue201【4†source】"]}}, "Soon."),
        ({"content": {"parts": ['See \ue200entity\ue202["city", "Kew", 0]\ue201.']}}, "See Kew."),
        ({"content": {"parts": ["Soon \ud83d"]}, "create_time": None}, "Soon \ufffd"),
    ],
)
def test_chatgpt_gives_only_what_it_showed(saved, change, text):
    (conversation,) = sample("chatgpt-conversations.json")
    conversation["mapping"]["n3"]["message"] |= change
    path = saved([conversation])
    assert [words for who, words in said(path) if who != "user"] == ([text] if text else [])
    assert read_log(path).skipped == 1 + (text is None)


def test_claude_gives_its_replies_without_thinking_or_retries(saved):
    (conversation,) = sample("claude-conversations.json")
    expected = [
        ("user", "My cello lesson is on Thursdays. What should I practise?"),
        ("assistant", "Slow scales in third position."),
    ]
    assert said(SAMPLES / "claude-conversations.json") == expected
    asked, reply = conversation["chat_messages"]
    reply |= {"parent_message_uuid": "m-1", "text": "Hm. Slow scales in third position."}
    discarded = reply | {"uuid": "m-0", "content": [], "created_at": "2026-03-02T18:00:10Z"}
    reply["content"] = [{"type": "thinking", "thinking": "Hm."}, *reply["content"]]
    assert said(saved([conversation | {"chat_messages": [asked, discarded, reply]}])) == expected


def test_a_zip_gives_what_its_files_do(zipped):
    (first,) = sample("chatgpt-conversations.json")
    files = {
        "user.json": {"id": "user-1"},
        "shared_conversations.json": [{"id": "s"}],
        "__MACOSX/._conversations-000.json": b"\0",
        "export/conversations-000.json": [first],
        "export/conversations-001.json": [first | {"conversation_id": "another"}],
    }
    assert said(zipped(files)) == 2 * said(SAMPLES / "chatgpt-conversations.json")
    claude = {"conversations.json": sample("claude-conversations.json"), "users.json": [{}]}
    assert said(zipped(claude)) == said(SAMPLES / "claude-conversations.json")
    chat = {"_chat.txt": (SAMPLES / "whatsapp-iphone.txt").read_bytes(), "notes.txt": b"Attached"}
    assert said(zipped(chat)) == CHOIR


def test_a_text_past_the_limit_becomes_several_turns(saved):
    (conversation,) = sample("claude-conversations.json")
    conversation["chat_messages"][0] |= {"text": "x" * (MAX_TEXT_CHARS + 1), "content": []}
    first, second, _ = (each.turn for each in messages_in(saved([conversation])))
    assert (len(first.text + second.text), second.external_id) == (MAX_TEXT_CHARS + 1, "m-1/2")


def test_slack_has_names_and_plain_text_however_much_of_it_is_given(zipped):
    folder = SAMPLES / "slack"
    assert said(folder) == [
        (
            "Mira Voss",
            "@Tom Reyes the launch moved to 9 April, "
            "see the plan (https://example.com/p?a=1&b=2) in #général",
        ),
        ("Tom Reyes", "@here I can't do Fridays & rm *.tmp needs size < 5"),
        ("Deploy", "Build 41 passed"),
        ("Tom Reyes", "Write to ops@example.com, ~not to me~"),
    ]
    assert [each.turn.role for each in messages_in(folder)].count("assistant") == 1
    assert read_log(folder).skipped == 2
    files = {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*.json")}
    whole, *parts = (
        [(each.thread, each.turn) for each in messages_in(path)]
        for path in (folder, zipped(files), folder / "launch", folder / "launch/2026-03-02.json")
    )
    assert parts == [whole] * 3 and whole[0][0] == "launch"


def test_a_lone_day_of_slack_takes_names_from_its_messages(saved):
    names = [name for name, _ in said(saved(sample("slack/launch/2026-03-02.json")))]
    assert names == ["Mira Voss", "U02", "Deploy", "U02"]


def test_telegram_gives_one_chat_or_a_whole_account(saved):
    path = SAMPLES / "telegram-result.json"
    assert said(path) == [
        ("Inês", "The ferry is at 07:40, says the timetable (https://example.com/ferry)."),
        ("Harbour office", "We are closed on Monday."),
        ("Deleted account", "Our new mooring"),
    ]
    assert str(messages_in(path)[0].turn.occurred_at) == "2026-03-02 00:30:00+01:00"
    assert read_log(path).skipped == 2
    chats = [sample(path.name), sample(path.name) | {"id": 2}]
    account = {"about": "", "chats": {"list": chats[:1]}, "left_chats": {"list": chats[1:]}}
    assert said(saved(account)) == 2 * said(path)


@pytest.mark.parametrize(("phone", "skipped"), [("android", 2), ("iphone", 1)])
def test_whatsapp_has_speakers_times_and_every_line(phone, skipped):
    path = SAMPLES / f"whatsapp-{phone}.txt"
    times = [f"{each.turn.occurred_at:%F %R}" for each in messages_in(path)]
    assert (said(path), times) == (CHOIR, ["2026-03-14 09:05", "2026-03-14 13:15"])
    assert read_log(path).skipped == skipped


@pytest.mark.parametrize(
    "head",
    [
        "14.03.26, 13:15 - ",
        "14/3/26 1:15 p.\xa0m. - ",
        "14-03-2026\xa013:15\xa0-\xa0",
        "14/03/2026 à 13:15 - ",
        "[14.3.2026 klo 13.15.00] ~\u202f",
        "[2026/3/14 下午1:15:00] ",
        "2026. 3. 14. 오후 1:15 - ",
        "26. 3. 14. 오후 1:15 - ",
        "14/3/69 13:15 - ",
        "[14/3/2569 13:15:00] ",
        "۱۴۰۴/۱۲/۲۳, ۱۳:۱۵ - ",
        "١٤\u200f/٣\u200f/٢٠٢٦، ١:١٥ م - ",
        "13:15 14/3/26 - ",
        "[13:15:00, 14/03/2026] ",
        "2026-03-14 13 h 15 - ",
        "14.03.26 г., 13:15 ч. - ",
        "14/3/26, 1:15 μ.μ. - ",
        "14/03/26, 1:15 PTG - ",
        "14.03.26 13:15:00: ",
        "3/14/26, 1:15:00 PM: ",
        "\x1b[1;32m3/14/26, 1:15 PM\x1b[0m - ",
        "\ufeff[2026-03-14, 1:15:00\u202fPM] ",
    ],
)
def test_whatsapp_is_read_in_each_locale(saved, head):
    (message,) = messages_in(saved(f"{head}Ada: Note: *soon*\r\n", "chat.txt"))
    turn = message.turn
    assert (turn.speaker, turn.text, f"{turn.occurred_at:%F %R}") == (
        "Ada",
        "Note: soon",
        "2026-03-14 13:15",
    )


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('3/14/26, 9:05 - Ada changed the subject to "Choir: altos"', None),
        ("3/14/26, 9:05 - Ada: <Medien ausgeschlossen>", None),
        ("3/14/26, 9:05 - Ada: This message was deleted", None),
        ("3/14/26, 9:05 - Ada: IMG-20260314-WA0001.jpg (file attached)\nThe crypt", "The crypt"),
        ("3/14/26, 9:05 - Ada: At nine <This message was edited>", "At nine"),
        ("3/14/26, 9:05 - Ada: <3", "<3"),
        ("3/14/26, 9:05 - Ada:Note: soon", "Note: soon"),
        ("3/14/26, 9:05 - Ada pinned https://example.com", None),
        ("3/14/26, 9:05 - Ada left at 10:30", None),
        ("3/14/26, 9:05 - Ada: POLL:\nWhen?\nOPTION: Nine (2 votes)\nOPTION: Ten (1 vote)", None),
        ("3/14/26, 9:05 - Ada: location: https://maps.google.com/?q=50.94,-6.95", None),
        ("3/14/26, 9:05 - Ada: \u200eplan.pdf (archivo adjunto)\nplan.pdf", None),
        ("3/14/26, 9:05 - Ada: A las nueve <Se editó este mensaje.>", "A las nueve"),
        ("3/14/26, 9:05 - Ada: See main.py (the old one)", "See main.py (the old one)"),
        ('3/14/26, 9:05 - Ada "Bee" King: Yes', "Yes"),
        (
            "3/14/26, 9:05 - Ada: See\n[3/14/26, 9:00:00] Bo: this",
            "See\n[3/14/26, 9:00:00] Bo: this",
        ),
        ("[3/14/26, 9:05:00] Choir: \u200eAda added Bo", None),
        ("\u200e[3/14/26, 9:05:00] Ada: The crypt \u200e<attached: 01.jpg>", "The crypt"),
        ("\u200e[3/14/26, 9:05:00] Ada: a.pdf • \u200e2 pages \u200edocument omitted", None),
        ("[3/14/26, 9:05:00] Ada: Ask @\u2068Bo\u2069 \u200e<This message was edited>", "Ask @Bo"),
    ],
)
def test_whatsapps_own_words_are_left_out(saved, line, text):
    rows = read_log(saved(line, "chat.txt")).rows
    assert [each.values["content"] for each in rows] == ([text] if text else [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("chat.txt", "1/2/26, 9:05 - Ada: Hi", "line 1: .* --day-first or --month-first"),
        ("chat.txt", "1/20/26, 9:05 soir - Ada: Hi", "line 1: has 'soir' in its time"),
        ("chat.txt", "२४/६/१३, १४:०५ - Ada: Hi", "line 1: .* --day-first or --year-first"),
        ("chat.txt", "7/12/1445, 14:05 - Ada: Hi", "line 1: .* --day-first|Gregorian"),
        ("a.json", [{"mapping": {"n": {"message": {}}}}], "conversation 1, message n, author"),
        ("a.json", [{"uuid": "k", "chat_messages": []}, 7], "conversation 2: "),
        ("a.json", {"data_files": [{"export_url": "x"}]}, "Claude's list of download links"),
        ("a.zip", "PK", "is a zip that cannot be read"),
    ],
)
def test_what_cannot_be_read_is_named(saved, name, content, message):
    with pytest.raises(GraphsvcError, match=message):
        messages_in(saved(content, name))


def test_a_zip_is_refused_by_its_unpacked_size_or_for_having_no_chats(zipped, monkeypatch):
    with pytest.raises(GraphsvcError, match="as JSON and not as HTML"):
        read_log(zipped({"messages.html": b"<html>"}))
    monkeypatch.setattr("graphsvc.chatlog.files.MAX_FILE_BYTES", 1000)
    with pytest.raises(GraphsvcError, match=r"conversations\.json: is over the limit"):
        read_log(zipped({"conversations.json": b" " * 1001}))


def test_a_page_of_hosted_mem0_says_that_there_are_more(saved):
    def page(id, next):
        row = {"id": id, "memory": "Likes tea", "user_id": "u", "session_id": "s"}
        return json.dumps({"count": 2, "next": next, "results": [row]})

    first, last = page("a", "https://example.com/?page=2"), page("b", None)
    for alone in (first, last):
        assert "only 1 of 2" in read_log(saved(alone)).warnings[0]
    both = read_log(saved(f"{first}\n{last}"))
    assert both.warnings == []
    assert {each.scope.run_id for each in read_notes(both.rows, None, None, None)} == {"s"}


def test_an_iphones_mark_costs_no_spoken_line(saved):
    lines = [
        "Choir: \u200eLos mensajes están cifrados.",
        "Ada: \u200eSee you at nine",
        "Bo: \u200eBo se unió con el enlace",
        "Choir: \u200eAda cambió el icono",
        "Bo: \u200eThis message was deleted.",
    ]
    path = saved("\n".join(f"[3/14/26, 9:05:00] {each}" for each in lines), "chat.txt")
    assert said(path) == [("Ada", "See you at nine")]


def _with_odd_entry(app):
    if app == "ChatGPT":
        (good,) = sample("chatgpt-conversations.json")
        nodes = good["mapping"] | {"x": {"parent": "n1", "message": {"author": 7}}, "y": None}
        return [{"title": "Empty", "mapping": None}, good | {"mapping": nodes}]
    if app == "Claude":
        (good,) = sample("claude-conversations.json")
        return [good | {"chat_messages": [{"uuid": "x"}, *good["chat_messages"]]}]
    if app == "Telegram":
        good = sample("telegram-result.json")
        odd = [{"id": 98, "type": "unsupported"}, {"id": 99, "type": "message", "text": "When?"}]
        return good | {"messages": odd + good["messages"]}
    return [{"type": "message", "text": "No time"}, *sample("slack/launch/2026-03-02.json")]


@pytest.mark.parametrize(
    ("app", "count"), {"ChatGPT": 3, "Claude": 2, "Telegram": 3, "Slack": 4}.items()
)
def test_an_odd_entry_is_named_and_costs_only_itself(saved, app, count):
    log = read_log(saved(_with_odd_entry(app)))
    assert (log.app, len(log.messages()), len(log.faults)) == (app, count, 1)


def test_an_odd_time_costs_only_its_message(saved):
    text = "14/3/26, 9:05 - Ada: One\n31/2/26, 9:05 - Ada: Two\n15/3/26, 9:05 x - Ada: Three"
    log = read_log(saved(text, "chat.txt"))
    assert [each.turn.text for each in log.messages()] == ["One"]
    assert sorted(each[:6] for each in log.faults) == ["line 2", "line 3"]


def test_telegram_reads_a_rich_message_and_never_credits_a_forwarder(saved):
    def plain(text):
        return {"type": "plain", "text": text}

    struck = {
        "type": "concat",
        "text": [plain("Not "), {"type": "strikethrough", "text": plain("Ayr")}],
    }
    blocks = [
        {"type": "paragraph", "text": struck},
        {"type": "thinking", "text": plain("Hm")},
        {"type": "list", "items": [{"task_state": "checked", "text": plain("Oars")}]},
    ]
    sent = {"type": "message", "date": "2026-03-02T09:00:00", "from": "Inês"}
    messages = [
        sent | {"id": 1, "rich_message": {"blocks": blocks}},
        sent | {"id": 2, "forwarded_from": None, "text": "I am coeliac."},
    ]
    assert said(saved(sample("telegram-result.json") | {"messages": messages})) == [
        ("Inês", "Not ~Ayr~\n\n- [x] Oars"),
        ("Unknown author", "I am coeliac."),
    ]


def test_slack_keeps_workspaces_apart_and_knows_a_person_behind_an_app(zipped):
    def day(user):
        return [
            {"type": "message", "ts": "1772442000.1", "user": user, "bot_id": "B1", "text": "Hi"}
        ]

    files = {
        "org_users.json": [
            {"id": "U1", "name": "mira"},
            {"id": "U2", "name": "ci", "is_bot": True},
        ],
        "general/2026-03-02.json": day("U1"),
        "teams/north/channels.json": [],
        "teams/north/general/2026-03-02.json": day("U2"),
        "teams/south/general/2026-03-02.json": day("U1"),
    }
    assert [(each.thread, each.turn.role) for each in messages_in(zipped(files))] == [
        ("general", "user"),
        ("north/general", "assistant"),
        ("south/general", "user"),
    ]


def test_a_zip_within_a_zip_is_read(zipped):
    inner = zipped({"conversations.json": sample("chatgpt-conversations.json")}).read_bytes()
    outer = {"Activity/Conversations_1-chatgpt-0001.zip": inner, "Financial/payments.csv": b"a,b"}
    assert said(zipped(outer)) == said(SAMPLES / "chatgpt-conversations.json")


def test_mem0s_apps_stay_apart(saved):
    rows = [{"id": each, "memory": "Likes tea", "user_id": "u", "app_id": each} for each in "ab"]
    notes = read_notes(read_log(saved(rows)).rows, None, None, None)
    assert [each.scope.workflow_id for each in notes] == ["a", "b"]
