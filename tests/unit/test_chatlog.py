import json
from datetime import UTC, datetime

import pytest

from graphsvc.chatlog.formats import read_log
from graphsvc.chatlog.times import Order
from graphsvc.shared.errors import GraphsvcError

CLEAN = """role,content,timestamp
user,"Café at nine, or ten?",2024-03-05T09:30:00Z
assistant,Ten.,2024-03-25T18:00:00Z
"""
MESSAGES = [
    {"role": "user", "content": "Café at nine, or ten?", "timestamp": 1709631000},
    {"Role": "AI", "content": [{"type": "text", "text": "Ten."}], "created_at": 1711389600000},
]


@pytest.fixture
def read(tmp_path):
    def read(text, name="log.csv", written_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(written_as))
        return read_log(tmp_path / name, options.pop("encoding", "utf-8")).messages(**options)

    return read


def dated(first, second):
    return CLEAN.replace("2024-03-05T09:30:00Z", first).replace("2024-03-25T18:00:00Z", second)


def test_a_clean_file_gives_its_roles_texts_and_times(read):
    assert [(each.turn.role, each.turn.text, each.turn.occurred_at) for each in read(CLEAN)] == [
        ("user", "Café at nine, or ten?", datetime(2024, 3, 5, 9, 30, tzinfo=UTC)),
        ("assistant", "Ten.", datetime(2024, 3, 25, 18, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("log.csv", "sep=;\n" + CLEAN.replace(",", ";").replace("nine;", "nine,")),
        ("log.txt", CLEAN.replace(",", "\t").replace("nine\t", "nine,")),
        (
            "log.csv",
            "Chat export,,\n\n" + CLEAN.replace("\nassistant", "\n,,\n\nassistant") + ",,\n",
        ),
        ("LOG.CSV", CLEAN.replace("role,content,timestamp", " Role , Message ,Created At")),
        ("log.csv", dated("05/03/2024 09:30", "25/03/2024 18:00")),
        ("log.csv", dated("3/5/24 9:30 AM", "3/25/24 6:00 PM")),
        ("log.csv", dated("5 March 2024 10:30 GMT+1", '"Mar 25, 2024 18:00 UTC"')),
        ("log.csv", dated("45356.3958333333", "45376.75")),
        ("log.csv", CLEAN.replace("é", "e\u0301")),
        ("log.json", json.dumps(MESSAGES, indent=2)),
        ("log.jsonl", "\n\n".join(map(json.dumps, MESSAGES))),
        ("log", json.dumps(MESSAGES)),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, name, text):
    assert [(m.thread, m.turn) for m in read(text, name)] == [
        (m.thread, m.turn) for m in read(CLEAN)
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.csv", CLEAN + "user,,2024-01-01\n", "row 4: has no text"),
        ("log.csv", CLEAN + "user,a,b,2024-01-01\n", "row 4: has 4 cells under 3 headings"),
        (
            "log.csv",
            CLEAN + 'user,"open,2024-01-01\nuser,b,\n',
            "row 4: has a stray or unclosed quote",
        ),
        ("log.csv", dated("soon", "2024-01-01"), "row 2: 'soon' is not a whole"),
        ("log.csv", dated("09:30", "2024-01-01"), "row 2: '09:30' is not a whole"),
        ("log.csv", dated("2024-01-01 09:30 IST", "2024-01-01"), "row 2: .* in a known zone"),
        ("log.csv", dated("01/02/2024", "03/04/2024"), "row 2: .* --day-first or --month-first"),
        ("log.csv", dated("13/02/2024", "03/14/2024"), "row 3: .* when read day first"),
        ("log.csv", dated("24/06/13", "24/06/14"), "row 2: .* --day-first or --year-first"),
        ("log.csv", dated("13/6/67", "14/6/67"), "row 2: '13/6/67' is no date"),
        ("log.csv", dated("1403/3/24", "1403/3/25"), "row 2: .* Gregorian"),
        ("log.csv", "id,text\n1,a\n1,b\n", "row 3: has the id '1', as row 2 does"),
        ("log.csv", "text,Text\na,b\n", "two columns called 'text'"),
        ("log.csv", "a,b\n1,2\n", "no row of headings"),
        ("log.csv", "role,content\n", "has no messages"),
        (
            "log.jsonl",
            '{"content": "a"}\n\n{"content": "b"\n{"content": "c"}',
            "line 3: is not JSON",
        ),
        ("log.jsonl", '{"content": "a"}\n{"role": "user"}', "line 2: has no text"),
        ("log.jsonl", '{"content": "a"}\n{}', "line 2: has no text"),
        ("log.json", '[{"content": "a"}, 7]', "row 2: should be an object"),
        (
            "log.json",
            '{"messages": [{"content": "a"}, {"content": {"a": 1}}]}',
            "message 2: its text",
        ),
        ("log.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_cannot_be_read_is_named(read, name, text, message):
    with pytest.raises(GraphsvcError, match=message):
        read(text, name)


def test_an_option_settles_dates_and_encodings(read):
    ambiguous = dated("01/02/2024", "2024-03-04")
    assert [m.turn.occurred_at.month for m in read(ambiguous, order=Order.DAY)] == [2, 3]
    assert [m.turn.occurred_at.month for m in read(ambiguous, order=Order.MONTH)] == [1, 3]
    short = read(dated("24/06/13", "24/06/14"), order=Order.YEAR)
    assert [str(each.turn.occurred_at.date()) for each in short] == ["2024-06-13", "2024-06-14"]
    with pytest.raises(GraphsvcError, match="--encoding"):
        read(CLEAN, written_as="cp1252")
    assert read(CLEAN, written_as="cp1252", encoding="cp1252") == read(CLEAN)


def test_openai_conversations_keep_their_threads_and_tool_calls(read):
    call = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
    first = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "When?"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "06:10", "cost": 2},
    ]
    second = [first[0], {"role": "user", "name": "Ada", "content": "Hello"}]
    messages = read(
        "\n".join(json.dumps({"messages": each}) for each in (first, second)), "a.jsonl"
    )
    assert [(m.turn.text, m.turn.tool_call_ids, m.turn.metadata) for m in messages[1:4]] == [
        ("When?\n[image_url]", None, None),
        ("Called tide({})", ["c1"], None),
        ("06:10", ["c1"], {"cost": 2}),
    ]
    assert messages[5].turn.speaker == "Ada"
    assert len({m.thread for m in messages[:4]}) == 1
    assert messages[0].thread != messages[4].thread
