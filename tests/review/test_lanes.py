import pytest

from curator_tui.model.entry import CORE_KEYS
from curator_tui.model.lanes import LANES

WRITES = {
    "rule": (["learn", "T", "--category", "ci", "--path", "a/**"], {"paths": ["a/**"]}),
    "decision": (["decide", "T", "--why", "R"], {"why": "R"}),
    "preference": (["prefer", "T", "--category", "Code-Style"], {"category": "code_style"}),
    "anti-pattern": (["avoid", "T", "--why", "R", "--instead", "I"], {"instead": "I"}),
    "fact": (["remember", "T", "--domain", "db"], {"domain": "db"}),
    "heuristic": (["heuristic", "T", "--confidence", "0.8"], {"confidence": 0.8}),
    "observation": (["observe", "T", "--suite", "s", "--position", "0"], {"tier": "suite"}),
    "comment": (["comment", "FB-1", "T"], {"issue": "FB-1", "kind": "plain"}),
    "outcome": (["outcome", "T", "--failure", "--duration", "45min"], {"duration": 2700}),
    "pin": (["pin", "T", "--on", "Branch:main"], {"on": "branch:main", "approved": False}),
    "note": (["note", "BLOCKED", "T"], {"kind": "blocked"}),
    "thread": (["thread", "open", "T"], {"notes": []}),
}
TEXT = "Ferries sail hourly"


@pytest.mark.parametrize("lane", LANES)
def test_every_lane_is_written_listed_shown_and_found(repo, lane):
    command, own = WRITES[lane]
    entry = repo.json(*[TEXT if word == "T" else word for word in command], "--tag", "x")
    starts = "active" if lane in ("comment", "outcome", "pin", "note", "thread") else "proposed"
    expected = {"lane": lane, "status": starts, "text": TEXT, "tags": ["x"], "actor": "Dev", **own}
    assert {key: entry[key] for key in expected} == expected
    assert set(CORE_KEYS) <= entry.keys()
    assert repo.json("list", lane) == [entry]
    added = {"similar": [], "proposed_again": 0, "you_repeated": 0}
    assert repo.json("show", entry["id"][:6].upper()) == entry | added
    assert TEXT in repo.ok("show", entry["id"]).out
    repo.ok("approve", entry["id"])
    assert repo.texts("search", "ferry") == ([] if lane == "pin" else [TEXT])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["learn", "  "], "empty"),
        (["decide", "Use SQLite"], "--why"),
        (["decide", "Use SQLite", "--why", " "], "--why"),
        (["avoid", "Globals", "--why", "State"], "--instead"),
        (["observe", "Slow"], "--product"),
        (["observe", "Slow", "--test", "t", "--position", "1"], "--suite"),
        (["outcome", "Task"], "--success"),
        (["outcome", "Task", "--success", "--duration", "soon"], "not a duration"),
        (["pin", "Careful", "--on", "planet:mars"], "KIND:NAME"),
        (["pin", "Careful", "--on", "branch:x", "--until", "01/02/2027"], "not a date"),
        (["note", "mood", "Glum"], "Choose from"),
        (["note", "done", "Finished", "--thread", "abcdef12"], "No entry"),
        (["learn", "x" * 70_000], "64 KB"),
        (["learn", "caf\udce9"], "UTF-8"),
        (["list", "rumours"], "Unknown lane"),
        (["approve", "abcdef12"], "No entry"),
        (["show", ""], "empty"),
        (["undo"], "nothing to undo"),
        (["lern", "x"], "Try 'learn'"),
        (["import", "missing.jsonl"], "missing.jsonl"),
        ([], "terminal"),
        (["bootstrap"], "--yes"),
        (["demo"], "terminal"),
    ],
    ids=lambda value: " ".join(map(ascii, value))[:40] if isinstance(value, list) else "",
)
def test_bad_input_gets_one_line_and_makes_no_store(repo, command, cause):
    assert cause in repo.refused(*command)
    assert not repo.exists(".curator")


def test_an_ambiguous_id_names_the_candidates(repo):
    repo.load(*({"id": f"abcd000{n}", "lane": "rule", "text": f"Rule {n}"} for n in (1, 2)))
    assert "abcd0001, abcd0002" in repo.refused("approve", "abcd")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_standard_input_is_read_however_it_was_saved(repo, encoding):
    entry = repo.json("learn", "-", stdin="Café\r\nsecond line\r\n\r\n".encode(encoding))
    assert entry["text"] == "Café\nsecond line"


def test_global_entries_have_their_own_store(repo, homes):
    entry = repo.json("prefer", "Short answers", "--global", "--approve")
    assert (entry["scope"], entry["status"]) == ("global", "active")
    assert list(homes["CURATOR_HOME"].glob("log/*/*/*.json"))
    assert not repo.exists(".curator")
    assert repo.texts("list") == ["Short answers"]
    assert repo.texts("list", "--scope", "project") == []


def test_the_actor_comes_from_the_environment_before_git(repo, monkeypatch):
    monkeypatch.setenv("CURATOR_ACTOR", "codex")
    repo.new("learn", "One")
    assert repo.texts("list", "--actor", "Codex") == ["One"]


def test_a_thread_gathers_its_notes(repo):
    thread = repo.new("thread", "open", "Refunds")
    repo.ok("thread", "add", thread[:8], "Schema drafted")
    repo.ok("note", "blocked", "Which currency?", "--thread", thread[:8])
    notes = repo.json("show", thread)["notes"]
    assert [note["text"] for note in notes] == ["Schema drafted", "Which currency?"]
    assert [item["text"] for item in repo.json("inbox")] == ["Which currency?"]


def test_help_is_grouped_and_teaches_the_lanes(repo):
    text = repo.ok("--help").out
    for words in ("Write:", "Verdict:", "Read:", "true in a year", "work at hand", "every prompt"):
        assert words in text


AWKWARD = "[/ [context] x list[int] app/[id]/page.tsx :smile: \x1b]0;pwned\x07 \x9b2J"


@pytest.mark.parametrize("command", [["list"], ["inbox"], ["log"], ["show"], ["export", "jsonl"]])
def test_stored_text_is_printed_literally(repo, command):
    entry = repo.new("learn", AWKWARD, "--why", AWKWARD)
    printed = repo.ok(*command, *[entry] * (command == ["show"])).out
    assert "[/ [context] x list[int] app/[id]/page.tsx :smile:" in printed
    assert not set(printed) & set("\x1b\x07\x9b")
    assert repo.json("show", entry)["text"] == AWKWARD
