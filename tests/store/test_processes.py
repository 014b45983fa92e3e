"""Real processes that race, get killed or run out of disk."""

import json
import os
import random
import subprocess
import sys

import pytest

from tests.support import BEGIN, CURATOR, END
from tests.tui.driver import opened

WRITER = """
import sys
from curator_tui.cli.main import run
sys.exit(max(run(["note", "surprise", f"Writer {sys.argv[1]} note {n}"]) for n in range(50)))
"""

# Dies at the Nth call that touches a file: a random point in the work, on any machine's speed.
DYING = """
import os, signal, sys
from curator_tui.cli.main import run
left = int(sys.argv[1])
def watch(frame, event, function):
    global left
    names = ("write", "fsync", "replace", "unlink", "rmdir", "mkdir", "execute")
    if event in ("c_call", "c_return") and function.__name__ in names:
        owner = type(getattr(function, "__self__", None)).__name__
        if owner in ("module", "BufferedWriter") or (owner == "Connection" and left % 7 == 0):
            if "curator_tui" in frame.f_code.co_filename or "pathlib" in frame.f_code.co_filename:
                left -= 1
                if left <= 0:
                    os.kill(os.getpid(), signal.SIGKILL)
sys.setprofile(watch)
sys.exit(run(sys.argv[2:]))
"""

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def start(repo, *command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*map(str, command)], cwd=repo.root, **pipes)


async def test_eight_writers_with_the_app_open_lose_nothing(repo):
    async with opened(repo) as ui:
        writers = [start(repo, sys.executable, "-c", WRITER, number) for number in range(8)]
        for writer in writers:
            await ui.until(lambda writer=writer: writer.poll() is not None, tries=8000)
        assert [(w.returncode, w.communicate()[1]) for w in writers] == [(0, "")] * 8
        await ui.see("400 to review")
    assert len(set(repo.texts("list"))) == 400
    assert sorted(change["number"] for change in repo.json("log")) == list(range(1, 401))


def test_of_reviewers_who_supersede_at_once_one_wins_and_the_rest_are_told(repo):
    old = repo.new("learn", "Old", "--approve")
    rivals = [start(repo, *CURATOR, "supersede", old, f"New {n}") for n in range(4)]
    results = [(rival.communicate()[1], rival.returncode) for rival in rivals]
    assert sorted(code for _, code in results) == [0, 1, 1, 1]
    assert sum("already replaced" in message for message, _ in results) == 3
    assert len(repo.json("list", "--all")) == 2


@posix_only
@pytest.mark.parametrize("work", ["write", "import", "render", "compact"])
def test_a_kill_at_any_point_leaves_each_change_whole_or_absent(repo, work):
    chance = random.Random(work)
    repo.write("CLAUDE.md", "# Mine\n")
    acknowledged, killed = set(), 0
    for turn in range(8):
        acknowledged.add(f"Rule {turn}")
        repo.ok("learn", f"Rule {turn}", "--approve")
        batch = [f"Fact {turn}.{n}" for n in range(20)]
        lines = (json.dumps({"lane": "fact", "text": text}) + "\n" for text in batch)
        source = repo.write("../batch.jsonl", "".join(lines))
        command, texts = {
            "write": (["remember", batch[0]], batch[:1]),
            "import": (["import", source], batch),
        }.get(work, ([work], []))
        process = start(repo, sys.executable, "-c", DYING, chance.randint(1, 24), *command)
        process.communicate()
        assert process.returncode in (0, -9)
        killed += process.returncode == -9
        listed = repo.ok("list", "--json")
        present = {entry["text"] for entry in listed.json}
        assert (listed.err, acknowledged - present) == ("", set())
        assert present & set(texts) in ([set(texts)] + [set()] * (process.returncode != 0))
        for name, data in repo.files().items():
            if name.endswith(".md"):
                assert data.count(BEGIN.encode()) == data.count(END.encode())
                assert data == b"# Mine\n" or data.endswith(f"{END}\n".encode())
    assert killed
    repo.ok("render")
    assert (repo.json("doctor"), repo.read("CLAUDE.md").count("- Rule")) == ([], 8)


@posix_only
@pytest.mark.parametrize(
    "command", [["remember", "x" * 3000], ["render"], ["compact"]], ids=lambda c: c[0]
)
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(repo, command):
    import resource

    repo.write("AGENTS.md", "Mine\n" * 400)
    for n in range(8):
        repo.ok("learn", f"Rule {n}", "--approve")
    before = (repo.files(), repo.json("list"))
    result = repo.spawn(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))
    )
    assert (result.code, len(result.err.splitlines())) == (1, 1)
    assert "too large" in result.err
    assert (repo.files(), repo.json("list")) == before
    assert repo.json("doctor") == []


@posix_only
@pytest.mark.parametrize("limit", ["64 KB", "4 MB", "256 MB", "64 levels"])
def test_each_limit_is_refused_under_a_memory_cap(repo, limit):
    import resource

    def sparse(name, megabytes):
        with (repo.root / name).open("wb") as file:
            file.truncate(megabytes * 1024 * 1024)
        return name

    deep = '{"lane": "fact", "text": "x", "a": ' + "[" * 100_000 + "]" * 100_000 + "}\n"
    command = {
        "64 KB": lambda: ["learn", "-"],
        "4 MB": lambda: sparse("AGENTS.md", 900) and ["bootstrap", "--yes"],
        "256 MB": lambda: ["import", sparse("big.jsonl", 900)],
        "64 levels": lambda: ["import", repo.write("deep.jsonl", deep)],
    }[limit]()
    cap = 200 * 1024 * 1024
    with open("/dev/zero", "rb") as endless:
        result = repo.spawn(
            *command,
            stdin=endless,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
        )
    assert (result.code, limit in result.err, repo.exists(".curator")) == (1, True, False)


@posix_only
def test_a_closed_pipe_is_quiet(repo):
    repo.load(*({"lane": "fact", "text": f"Fact {n} " * 40} for n in range(400)))
    for command in (["list"], ["list", "--json"], ["export", "jsonl"]):
        process = start(repo, *CURATOR, *command)
        process.stdout.close()
        assert process.stderr.read() == ""
        process.wait()
