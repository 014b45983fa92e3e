import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_tui.errors import CuratorError
from curator_tui.instructions.connect import jsonc

JSON = """\
{
    // Mine
    "theme": "a // b", /* kept */
    "mcpServers": {
        "other": {"command": "x"} // theirs
    },
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}]}
}
"""
SETTINGS = {
    "claude": {".mcp.json": JSON, ".claude/settings.json": JSON, "CLAUDE.md": "# Mine\n"},
    "codex": {".codex/config.toml": '# Mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n'},
    "gemini": {".gemini/settings.json": JSON.replace("\n", "\r\n")},
    "cursor": {".cursor/mcp.json": JSON},
}


@pytest.mark.parametrize("has_settings", [True, False])
@pytest.mark.parametrize("agent", SETTINGS)
def test_connecting_keeps_the_rest_repeats_and_comes_out_again(repo, agent, has_settings):
    for name, text in SETTINGS[agent].items() if has_settings else ():
        repo.write(name, text)
    before = repo.snapshot()
    assert "--yes" in repo.refused("connect", agent)
    repo.ok("connect", agent, "--yes")
    connected = repo.snapshot()
    name = next(iter(SETTINGS[agent]))
    parse = tomllib.loads if name.endswith(".toml") else jsonc.loads
    settings = parse(repo.read(name))
    servers = settings.get("mcpServers") or settings["mcp_servers"]
    assert servers["curator"] == {"command": "curator", "args": ["mcp"]}
    assert ("other" in servers, "Mine" in repo.read(name)) == (has_settings, has_settings)
    hooks = b"".join(connected.values()).count(b"curator hook --agent")
    assert hooks == (0 if agent == "cursor" else 2)
    assert any("`recall`" in file["text"] for file in repo.json("loads", agent)["files"])
    repo.ok("connect", agent, "--yes")
    assert repo.snapshot() == connected
    assert repo.json("bootstrap", "--dry-run")["adopted"] == 0
    repo.ok("connect", agent, "--remove", "--yes")
    assert repo.snapshot() == before


def test_connecting_claude_does_not_hide_the_agents_file(repo):
    repo.write("AGENTS.md", "Mine\n")
    repo.ok("connect", "claude", "--yes")
    assert repo.json("loads", "claude")["hidden"] == []


@pytest.mark.parametrize(
    "text", ["{broken", "[]", '{"hooks": []}', '{"hooks": {"SessionStart": 1}}']
)
def test_settings_that_cannot_be_read_are_left_alone(repo, text):
    repo.write(".claude/settings.json", text)
    assert ".claude/settings.json" in repo.refused("connect", "claude", "--yes")


VALUES = st.recursive(
    st.none() | st.integers() | st.text('"\\/*,{}é ', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
)


@given(st.dictionaries(st.sampled_from("abc"), VALUES), st.sampled_from([None, 2, "\t"]))
def test_a_member_is_added_to_and_removed_from_any_json(settings, indent):
    added = jsonc.with_member(json.dumps(settings, indent=indent), ("servers", "ours"), {"x": [1]})
    assert json.loads(added) == settings | {"servers": {"ours": {"x": [1]}}}
    assert json.loads(jsonc.without(added, ("servers", "ours"))) == settings


@given(st.text('{}[],:"a1/* \n', max_size=14))
def test_any_text_is_edited_or_refused(text):
    try:
        assert jsonc.loads(jsonc.with_member(text, ("b",), 1))["b"] == 1
    except CuratorError as error:
        assert str(error)
