"""Finding and reading each agent's transcripts. The examples were written by the real programs."""

import codecs
import hashlib
import json
import os
import re
import shutil
import sys

import pytest

from curator_tui.harvest import transcripts
from tests.harvest.support import EXAMPLES, as_lines, failed, now, proposed, ran, said, typed
from tests.support import Repo

RULE = "Always sign the release tags."
TYPED_IN_EXAMPLES = {
    "do not look for a tests folder. Always use make check here.",
    "Never delete the Makefile. Just run it.",
}


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_the_real_programs_transcripts_are_understood(repo, agent):
    assert set(proposed(repo, EXAMPLES / agent)) == TYPED_IN_EXAMPLES
    for path in (EXAMPLES / agent).glob("*/**/*.jsonl"):
        assert repo.ok("harvest", "--dry-run", path).err == "Read 1 transcript.\n"


def test_all_three_are_found_in_their_homes(repo, homes):
    targets = {
        "claude": homes["CLAUDE_CONFIG_DIR"],
        "codex": homes["CODEX_HOME"],
        "gemini": homes["HOME"] / ".gemini",
    }
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root))
    for agent, home in targets.items():
        for source in filter(os.path.isfile, (EXAMPLES / agent).rglob("*")):
            copy = home / str(source.relative_to(EXAMPLES / agent)).replace("-home-dev-app", slug)
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = source.read_text("utf-8").replace("/home/dev/app", repo.root.as_posix())
            copy.write_text(text.replace("2026-12-25T", now()[:11]), "utf-8")
    found = repo.json("harvest")
    assert {one["text"] for one in found} == TYPED_IN_EXAMPLES
    assert [one["conversations"] for one in found] == [3, 3]


def test_worktrees_and_sub_folders_count_but_other_projects_do_not(repo, claude, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "--quiet", tmp_path / "tree")
    places = {
        "locks": repo.root / "src" / "gone",
        "macros": tmp_path / "tree",
        "sockets": tmp_path / "repo-old",
        "floats": Repo.init(repo.root / "vendor").root,
    }
    for thing, cwd in places.items():
        claude.conversation(typed(f"Never use {thing} here."), cwd=cwd)
    ours = {"Never use locks here.", "Never use macros here."}
    assert set(proposed(repo)) == set(proposed(Repo(tmp_path / "tree"))) == ours


def codex(home, name, cwd, *payloads, **meta):
    rows = [("session_meta", {"id": name, "cwd": str(cwd), **meta}), *payloads]
    path = home / "sessions" / "2026" / f"rollout-{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_lines({"timestamp": now(), "type": t, "payload": p} for t, p in rows))


def codex_ran(call, command, status, output):
    arguments = json.dumps({"command": command})
    text = f"Exit code: {status}\nWall time: 1 seconds\nOutput:\n{output}"
    return [
        (
            "response_item",
            {
                "type": "function_call",
                "name": "shell_command",
                "call_id": call,
                "arguments": arguments,
            },
        ),
        ("response_item", {"type": "function_call_output", "call_id": call, "output": text}),
    ]


def test_older_codex_is_read_without_its_subagents_prompts(repo, homes, tmp_path):
    def message(text):
        return "event_msg", {"type": "user_message", "message": text}

    def repaired():
        return *codex_ran("1", "python a", 127, "python: command not found"), *codex_ran(
            "2", "python3 a", 0, ""
        )

    home, spawned = homes["CODEX_HOME"], {"subagent": {"thread_spawn": {"parent_thread_id": "a"}}}
    view = "response_item", {"type": "message", "role": "user", "content": "Never use locks here."}
    request = f"# Context from my IDE\nNever use floats.\n## My request for Codex:\n{RULE}"
    codex(home, "a", repo.root, view, message(request), *repaired())
    codex(home, "sub", repo.root, message("Never use macros here."), *repaired(), source=spawned)
    codex(home, "other", tmp_path, message("Never use sockets here."), *repaired())
    assert proposed(repo) == [RULE]
    codex(home, "b", repo.root, *repaired())
    assert proposed(repo) == ["Use `python3`, not `python`, which fails here.", RULE]


def gemini_ran(command, output):
    result = [{"functionResponse": {"response": {"output": f"Output: {output}"}}}]
    call = {"id": command, "name": "run_shell_command", "args": {"command": command}}
    calls = [call | {"status": "success", "result": result}]
    return {"id": command, "timestamp": now(), "type": "gemini", "content": "", "toolCalls": calls}


@pytest.mark.parametrize("indent", [None, 2])
def test_older_gemini_is_one_document_and_hides_failure_in_the_output(repo, homes, indent):
    chats = homes["HOME"] / ".gemini/tmp" / hashlib.sha256(bytes(repo.root)).hexdigest() / "chats"
    chats.mkdir(parents=True)
    for name in "ab":
        messages = [
            {"id": "1", "type": "user", "content": "Never use locks here."},
            {"id": "1", "type": "user", "content": RULE},
            gemini_ran("python a", "python: command not found\nExit Code: 127"),
            gemini_ran("python3 a", "fine"),
        ]
        document = json.dumps({"sessionId": name, "messages": messages}, indent=indent)
        (chats / f"session-{name}.json").write_text(document)
    assert proposed(repo) == ["Use `python3`, not `python`, which fails here.", RULE]


def test_an_exported_conversation_is_read(repo):
    text = "╭─ Claude Code v2.0.47 ─╮\n\n● Bash(git tag)\n  ⎿  Never use locks here.\n\n"
    path = repo.write("chat.txt", text + "> Always sign the \nrelease tags. \n\n● I will.\n")
    assert proposed(repo, path) == [RULE]


def test_since_limits_the_search_but_a_path_is_read_whole(repo, claude, tmp_path):
    claude.conversation(typed(RULE), days_ago=45)
    elsewhere = claude.conversation(typed("Never use locks here."), cwd=tmp_path, days_ago=400)
    assert proposed(repo) == []
    assert proposed(repo, "--since", "60d") == [RULE]
    assert proposed(repo, elsewhere) == ["Never use locks here."]
    assert "not a duration" in repo.refused("harvest", "--since", "soon")


def test_unknown_records_and_broken_lines_are_skipped_and_counted(repo, claude, monkeypatch):
    monkeypatch.setattr(transcripts, "LONGEST_LINE", 5000)
    path = claude.conversation([{"type": "hologram"}, {"type": "user", "message": 7}, {"type": []}])
    with path.open("ab") as stream:
        stream.write(
            b'{"type": "us\n[1]\n\xff\xfe\n' + b"[" * 4000 + b"\n" + b" x" * 9000 + b"\n\n"
        )
    claude.go_on(path, typed(RULE))
    result = repo.ok("harvest", "--json")
    assert [one["text"] for one in result.json] == [RULE]
    assert "Skipped 3 unknown records and 4 broken lines." in result.err


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n" + text.strip()).encode(),
    ],
)
def test_it_does_not_matter_how_the_file_was_saved(repo, claude, saved):
    path = claude.conversation(said("Tagged."), typed(RULE))
    clean = repo.ok("harvest", path, "--dry-run", "--json")
    path.write_bytes(saved(path.read_text()))
    assert repo.ok("harvest", path, "--dry-run", "--json") == clean


def test_bad_paths_are_refused_by_name(repo):
    assert "nowhere is not a transcript" in repo.refused("harvest", "nowhere")
    assert "holds no transcript" in repo.refused("harvest", repo.write("notes.txt", RULE))
    assert "Found no transcript of this repo" in repo.ok("harvest").err


def test_a_second_run_reads_only_what_is_new(repo, claude):
    noise = ran("cat big", "x" * 10_000)
    path = claude.conversation(noise, typed("Never use locks here."), noise, said("Tagged."))
    assert len(repo.json("harvest")) == 1
    assert "Read 0 transcripts; 1 had nothing new." in repo.ok("harvest").err
    # Were the old part read again, this would be found.
    path.write_text(path.read_text().replace("use locks", "use files"))
    claude.go_on(path, typed(RULE))
    (found,) = repo.json("harvest")
    assert (found["text"], found["evidence"][0]["before"]) == (RULE, "Tagged.")


def test_a_reading_can_stop_at_any_byte(repo, claude):
    def steps():
        return failed("python a", "python: command not found"), ran("python3 a"), typed(RULE)

    claude.conversation(*steps())
    path = claude.conversation(*steps())
    whole, expected = path.read_bytes(), repo.json("harvest", "--dry-run")
    for cut in range(0, len(whole), 97):
        path.write_bytes(whole[:cut])
        repo.ok("harvest")
    path.write_bytes(whole)
    repo.ok("harvest")
    kept = {entry["text"]: entry["origin"]["conversations"] for entry in repo.json("list")}
    assert kept == {one["text"]: 2 for one in expected} and len(kept) == 2


def test_a_rewritten_or_deleted_transcript_is_not_remembered(repo, claude):
    path = claude.conversation(typed("Look at the zebra module"))
    repo.ok("harvest")
    path.write_text("")
    claude.go_on(path, typed(RULE), typed("Look at the okapi module"))
    assert repo.texts("harvest") == [RULE]
    (page,) = (repo.root / ".git/curator/private/transcripts").iterdir()
    assert "okapi" in page.read_text() and "zebra" not in page.read_text()
    page.write_text("damaged")
    assert "Read 1 transcript." in repo.ok("harvest").err
    shutil.rmtree(path.parent)
    repo.ok("harvest")
    assert not page.exists()


def test_transcripts_are_opened_only_by_harvest_and_never_for_writing(repo, claude):
    path, opened = claude.conversation(typed(RULE)), []
    sys.addaudithook(
        lambda e, given: e == "open" and str(given[0]) == str(path) and opened.append(given[1])
    )
    repo.write("AGENTS.md", "- Use tabs.\n")
    for command in (["bootstrap", "--yes"], ["import"], ["inbox"], ["doctor"], ["lint"]):
        repo.run(*command)
    assert opened == []
    repo.ok("harvest")
    assert set(opened) == {"r"}


def test_half_an_emoji_and_control_characters_are_stored_harmlessly(repo, claude):
    claude.conversation(said("Done \ud83d"), typed("Always use \ud83d tabs \x1b[2J here."))
    (found,) = repo.json("harvest")
    assert found["text"] == "Always use \ufffd tabs \u241b[2J here."
    assert "Agent: Done ?" in repo.ok("show", found["id"]).out


def test_conversations_in_one_file_stay_apart(repo, claude):
    steps = [failed("python a", "python: command not found"), ran("python3 a"), said("Done.")]
    paths = [claude.conversation(typed(RULE), *steps) for _ in range(2)]
    joined = repo.write("all.jsonl", "".join(path.read_text() for path in paths))
    command, guidance = repo.json("harvest", joined)
    assert command["conversations"] == guidance["conversations"] == 2
    assert [quote["before"] for quote in guidance["evidence"]] == ["", ""]
