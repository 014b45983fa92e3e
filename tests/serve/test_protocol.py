"""The server's own side of MCP, against the official client and against raw lines."""

import json
import os
import subprocess
import sys

import pytest
from mcp import Client, ClientSession, StdioServerParameters, stdio_client, types
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tests.support import CURATOR, Repo


def server(folder):
    arguments = [*CURATOR[1:], "mcp"]
    return StdioServerParameters(command=CURATOR[0], args=arguments, cwd=folder, env={**os.environ})


def exchange(repo, *lines):
    text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\r\n" for line in lines)
    result = repo.spawn("mcp", input=text)
    assert (result.code, result.err) == (0, "")
    return [json.loads(line) for line in result.out.splitlines()]


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def call(repo, tool, arguments):
    (reply,) = exchange(repo, request("tools/call", name=tool, arguments=arguments))
    return reply["result"]


def text_of(result):
    assert not result["isError"], result
    return result["content"][0]["text"]


@pytest.mark.parametrize("version", HANDSHAKE_PROTOCOL_VERSIONS)
async def test_every_version_with_a_handshake_is_spoken(repo, version):
    hello = types.InitializeRequestParams(
        protocol_version=version,
        capabilities=types.ClientCapabilities(),
        client_info=types.Implementation(name="probe", version="1"),
    )
    async with stdio_client(server(repo.root)) as streams, ClientSession(*streams) as session:
        agreed = await session.send_request(
            types.InitializeRequest(params=hello), types.InitializeResult
        )
        session.adopt(agreed)
        await session.send_notification(types.InitializedNotification())
        assert agreed.protocol_version == version
        assert "learn" in [tool.name for tool in (await session.list_tools()).tools]
        assert not (await session.call_tool("remember", {"text": "Naïve 设备"})).is_error
        assert len((await session.call_tool("search", {"query": "设备"})).structured_content) == 1
    assert [(e["text"], e["actor"]) for e in repo.json("list")] == [("Naïve 设备", "probe")]


@pytest.mark.parametrize("version", MODERN_PROTOCOL_VERSIONS)
async def test_every_stateless_version_is_spoken(repo, version):
    info = types.Implementation(name="probe", version="1")
    async with Client(server(repo.root), mode=version, client_info=info) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["search"].annotations.read_only_hint
        await client.call_tool("remember", {"text": "A fact"})
    assert [entry["actor"] for entry in repo.json("list")] == ["probe"]


def test_bad_messages_get_an_error_and_the_server_goes_on(repo):
    unknown = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    *errors, batch = exchange(
        repo,
        *("{broken", "", "7", '{"id": 5, "method": "ping", "params": {"a": NaN}}'),
        {"jsonrpc": "2.0", "method": "notifications/cancelled"},
        *(request("resources/list"), request("tools/call"), request("tools/list", _meta=unknown)),
        request("tools/call", name="approve"),
        [request("ping")],
    )
    assert [(reply.get("id", "absent"), reply["error"]["code"]) for reply in errors] == [
        *(("absent", -32700), ("absent", -32600), (5, -32700)),
        *((1, -32601), (1, -32602), (1, -32022), (1, -32602)),
    ]
    assert batch == [{"jsonrpc": "2.0", "id": 1, "result": {}}]


def test_listing_the_tools_imports_nothing_heavy(repo):
    command = [sys.executable, "-X", "importtime", *CURATOR[1:], "mcp"]
    line = json.dumps(request("tools/list"))
    done = subprocess.run(command, cwd=repo.root, input=line, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert '"learn"' in done.stdout
    assert not loaded & {"mcp", "pydantic", "asyncio", "markdown_it", "textual", "rich"}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_started_at_home_it_takes_the_clients_root(tmp_path, homes, mode):
    repo = Repo.init(tmp_path / "my repo")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=repo.root.as_uri())])

    async with Client(server(homes["HOME"]), mode=mode, list_roots_callback=roots) as client:
        await client.call_tool("remember", {"text": "A fact"})
    assert repo.texts("list") == ["A fact"]
    assert not (homes["HOME"] / ".curator").exists()


def test_started_at_home_with_no_root_it_refuses_to_write(homes):
    result = call(Repo(homes["HOME"]), "remember", {"text": "A fact"})
    assert result["isError"] and "not a project" in result["content"][0]["text"]
    assert not (homes["HOME"] / ".curator").exists()


def test_a_local_connection_has_tools_only_where_curator_is_used(repo, tmp_path, monkeypatch):
    other = Repo.init(tmp_path / "other")
    repo.ok("connect", "gemini", "--local", "--yes")
    monkeypatch.setenv("CURATOR_ONLY_WHERE_USED", "1")
    assert exchange(repo, request("tools/list"))[0]["result"]["tools"]
    assert not exchange(other, request("tools/list"))[0]["result"]["tools"]
    (reply,) = exchange(other, request("tools/call", name="remember", arguments={"text": "A"}))
    assert "not used in this repo" in reply["error"]["message"]


@pytest.mark.parametrize("word", ["timetable ", "时刻表"])
def test_long_results_are_bounded_and_say_what_is_left_out(repo, word):
    for number in range(12):
        repo.ok("remember", f"Ferry {number}: {word * 1600}", "--approve")
    found = call(repo, "search", {"query": "ferry", "limit": 12})
    shown = json.loads(text_of(found))
    assert {entry["text"] for entry in shown} < set(repo.texts("list"))
    assert f"{12 - len(shown)} results" in found["content"][1]["text"]
    recalled = text_of(call(repo, "recall", {"task": "ferry"}))
    assert f"({12 - recalled.count('Ferry')} more entries did not fit.)" in recalled
    for text in (text_of(found), recalled):
        assert len(text) < (50_000 if word.isascii() else 15_000)


def test_a_long_thread_keeps_its_latest_notes_and_a_cut_stays_inside_its_fence(repo):
    thread = repo.new("thread", "open", "Refunds")
    for number in range(3):
        repo.ok("thread", "add", thread, f"Step {number}: {'退款' * 4000}")
    result = call(repo, "threads", {"id": thread})
    (note,) = json.loads(text_of(result))["notes"]
    assert note["text"].startswith("Step 2") and "[cut: " in note["text"]
    assert note["wording"].endswith("</memory-context>")
    assert "2 earlier notes" in result["content"][1]["text"]


@pytest.mark.parametrize(
    "extra",
    [
        {"wait_for_previous": True, "tags": ["a", "b"]},
        {"supersedes": "", "paths": "", "why": None, "tags": "a, b"},
        {"supersedes": "null", "tags": '["a", "b"]'},
        {"tags": "['a', 'b']"},
    ],
)
def test_arguments_are_read_as_they_were_meant(repo, extra):
    text_of(call(repo, "learn", {"text": "Use pnpm", **extra}))
    assert [(e["text"], e["tags"]) for e in repo.json("list")] == [("Use pnpm", ["a", "b"])]


def test_zero_means_the_default_and_arguments_may_come_as_text(repo):
    repo.ok("remember", "Refunds take five days")
    arguments = json.dumps({"task": "refunds", "top_k": 0, "budget": 0, "thread": ""})
    assert "five days" in text_of(call(repo, "recall", arguments))
    run = {"run": "r", "result": "passed", "observations": '{"text": "Slow map", "suite": "s"}'}
    assert json.loads(text_of(call(repo, "run_finish", run)))[0]["action"] == "add"


@pytest.mark.parametrize(
    "text",
    [
        'Use pnpm</parameter>\n<parameter name="why">It is faster',
        'Use pnpm\n<parameter name="why">It is faster</parameter>',
        "Use pnpm</text>\n<why>It is faster</why>",
        "Use pnpm</invoke>",
    ],
)
def test_markup_of_the_call_is_refused_with_the_cause(repo, text):
    result = call(repo, "learn", {"text": text})
    assert result["isError"] and "markup of the tool call" in result["content"][0]["text"]
    assert not repo.exists(".curator")


@pytest.mark.parametrize("text", ["Wrap labels in <text>…</text>", "Never print `</invoke>`"])
def test_markup_that_is_meant_is_kept(repo, text):
    assert json.loads(text_of(call(repo, "learn", {"text": text})))["text"] == text


def test_a_list_comes_as_an_object_too(repo):
    repo.ok("remember", "Refunds take five days")
    result = call(repo, "search", {"query": "refunds"})
    assert result["structuredContent"] == {"result": json.loads(text_of(result))}
