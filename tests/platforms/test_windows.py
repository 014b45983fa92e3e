"""What differs on Windows. Where a test can, it runs on the other systems too."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, types

from curator_tui.errors import CuratorError
from curator_tui.executables import command_for, find_executable
from tests.harvest.test_transcripts import EXAMPLES
from tests.serve.test_protocol import server
from tests.store.test_purge import holders
from tests.support import CURATOR, Repo, put_program
from tests.tui.driver import opened

only_on_windows = pytest.mark.skipif(os.name != "nt", reason="It is about Windows itself")


async def test_a_purge_cleans_the_cache_that_the_open_app_holds(repo, monkeypatch):
    entry = repo.new("remember", "The host is zanzibar")
    repo.ok("remember", "The kiosk is offline")
    unlink = Path.unlink

    def as_on_windows(path, missing_ok=False):
        if path.name.startswith("index.sqlite"):
            raise PermissionError(13, "It is in use", str(path))
        unlink(path, missing_ok)

    if os.name != "nt":
        monkeypatch.setattr(Path, "unlink", as_on_windows)
    async with opened(repo) as ui:
        await ui.see("zanzibar")
        assert repo.ok("purge", entry, "--yes").err == ""
        await ui.until(lambda: "zanzibar" not in ui.screen and "kiosk" in ui.screen)
        assert holders(repo, "zanzibar") == []
    assert repo.texts("search", "kiosk") == ["The kiosk is offline"]


@only_on_windows
async def test_the_mcp_root_may_have_its_drive_as_vs_code_writes_it(repo, homes):
    drive, _, rest = repo.root.as_uri().removeprefix("file:///").partition(":")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=f"file:///{drive.lower()}%3A{rest}")])

    async with Client(server(homes["HOME"]), list_roots_callback=roots) as client:
        await client.call_tool("remember", {"text": "A fact"})
    assert repo.texts("list") == ["A fact"]


@only_on_windows
def test_geminis_project_is_found_by_its_lower_case_key(tmp_path, homes):
    repo, home = Repo.init(tmp_path / "My App"), Repo(homes["HOME"] / ".gemini")
    key = str(repo.root).lower()
    home.write("projects.json", json.dumps({"projects": {key: "app-2"}}))
    home.write("tmp/app-2/memory/MEMORY.md", "- The kiosk is offline at night\n")
    for chat in (EXAMPLES / "gemini/tmp/app/chats").glob("*.jsonl"):
        text = chat.read_text("utf-8").replace("/home/dev/app", json.dumps(key)[1:-1])
        home.write(f"tmp/app-2/chats/{chat.name}", text)
    assert "offline at night" in repo.ok("loads", "gemini", "--text").out
    assert "Read 2 transcripts" in repo.ok("harvest", "--dry-run", "--since", "9999d").err
    repo.ok("import", "--yes")
    assert repo.texts("list") == ["The kiosk is offline at night"]


@pytest.mark.parametrize("command", [["list"], ["list", "--json"], ["hook"], ["mcp"]], ids=str)
def test_a_closed_pipe_ends_a_command_quietly(repo, command):
    repo.ok("remember", "The kiosk is offline at night", "--approve")
    asked = {"hook_event_name": "UserPromptSubmit", "prompt": "Why is the kiosk offline?"}
    asked |= {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run(
            [*CURATOR, *command],
            cwd=repo.root,
            input=json.dumps(asked).encode() + b"\n",
            stdout=closed,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr) == (0 if command == ["hook"] else 1, b"")


@pytest.fixture
def echo(tmp_path, monkeypatch):
    put_program(tmp_path, "tool", "import json, sys; print(json.dumps(sys.argv[1:]))")
    monkeypatch.setenv("PATH", str(tmp_path))
    return find_executable("tool")


def test_a_program_from_npm_gets_its_arguments_as_they_are(echo):
    arguments = ["a&echo b", '{"k": "x|y > z"}', "", "ends in\\", "^ (50!)", 'a\\"b']
    done = subprocess.run(command_for(echo, arguments), capture_output=True, check=True)
    assert json.loads(done.stdout) == arguments


@only_on_windows
@pytest.mark.parametrize("argument", ["%PATH%", "two\nlines"])
def test_what_a_batch_file_would_change_is_refused(echo, argument):
    with pytest.raises(CuratorError, match="is a batch file"):
        command_for(echo, [argument])
