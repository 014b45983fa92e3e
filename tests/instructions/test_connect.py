import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_tui.errors import CuratorError
from curator_tui.instructions.connect import jsonc
from tests.support import Repo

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
    "copilot": {".github/mcp.json": JSON},
    "opencode": {"opencode.json": JSON.replace("mcpServers", "mcp"), "AGENTS.md": "# Mine\n"},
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
    servers = settings.get("mcpServers") or settings.get("mcp") or settings["mcp_servers"]
    started = (servers["curator"]["command"], servers["curator"].get("args"))
    assert started in (("curator", ["mcp"]), (["curator", "mcp"], None))
    assert ("other" in servers, "Mine" in repo.read(name)) == (has_settings, has_settings)
    assert (b"curator hook" in b"".join(connected.values())) == (agent != "cursor")
    assert any("`recall`" in file["text"] for file in repo.json("loads", agent)["files"])
    repo.ok("connect", agent, "--yes")
    assert repo.snapshot() == connected
    assert repo.json("bootstrap", "--dry-run")["adopted"] == 0
    repo.ok("connect", agent, "--remove", "--yes")
    assert repo.snapshot() == before


def guides(repo, agent, *flags):
    return sum(f["text"].count("`recall`") for f in repo.json("loads", agent, *flags)["files"])


def test_the_preview_has_the_permissions_and_the_end_has_the_persons_steps(repo):
    assert '"mcp__curator"' in repo.run("connect", "claude").out
    assert '"trust": true' in repo.run("connect", "gemini").out
    preview = repo.run("connect", "codex").out
    assert 'default_tools_approval_mode = "approve"' in preview
    assert 'env_vars = ["CURATOR_ACTOR", "CURATOR_HOME"' in preview
    steps = repo.ok("connect", "codex", "--yes").out.partition("Left for you to do:")[2]
    assert "trust the folder" in steps and "Hooks need review" in steps


def test_a_connection_of_the_first_release_is_brought_up_to_date(repo):
    old = [{"hooks": [{"type": "command", "command": "curator hook --agent codex"}]}]
    mine = [{"hooks": [{"type": "command", "command": "curator hook --agent codex --issue A-1"}]}]
    repo.write(
        ".codex/hooks.json", json.dumps({"hooks": {"SessionStart": old, "UserPromptSubmit": mine}})
    )
    repo.write(".codex/config.toml", '[mcp_servers.curator]\ncommand = "uvx"\n\n[other]\na = 1\n')
    repo.ok("connect", "codex", "--yes")
    hooks = json.loads(repo.read(".codex/hooks.json"))["hooks"]
    (start,) = hooks["SessionStart"]
    assert start["hooks"][0]["command"].startswith("command -v curator")
    assert hooks["UserPromptSubmit"] == mine
    server = tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"]["curator"]
    assert (server["command"], "args" in server, "env_vars" in server) == ("uvx", False, True)


@pytest.mark.parametrize("agent", SETTINGS)
def test_a_local_connection_changes_nothing_in_the_repo_and_comes_out_again(repo, homes, agent):
    home = Repo(homes["HOME"].parent)
    Repo(homes["CODEX_HOME"]).write("config.toml", '# Mine\nmodel = "m"\n')
    Repo(homes["CLAUDE_CONFIG_DIR"]).write("settings.json", JSON)
    repo.write("AGENTS.md", "Mine\n")
    repo.commit()
    before = home.snapshot()
    repo.ok("connect", agent, "--local", "--yes")
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert b"curator" in b"".join(home.snapshot().values())
    assert "connected already" in repo.ok("connect", agent, "--local").out
    repo.ok("connect", agent, "--local", "--remove", "--yes")
    assert home.snapshot() == before
    assert not (homes["CLAUDE_CONFIG_DIR"] / "skills/curator").exists()


def test_connecting_from_a_sub_folder_of_a_worktree_writes_at_its_root(repo, tmp_path):
    repo.write("src/a.py", "")
    repo.commit()
    repo.git("worktree", "add", "--quiet", tmp_path / "tree")
    Repo(tmp_path / "tree/src").ok("connect", "claude", "--yes")
    assert ((tmp_path / "tree/.mcp.json").exists(), repo.exists(".mcp.json")) == (True, False)


@pytest.mark.parametrize("adopted", [True, False])
def test_gemini_gets_the_rules_when_there_is_only_an_agents_file(repo, adopted):
    repo.write("AGENTS.md", "- Indent with tabs\n")
    if adopted:
        repo.ok("bootstrap", "--yes")
    repo.ok("connect", "gemini", "--yes")
    repo.ok("learn", "Sign every tag", "--approve")
    repo.ok("render")
    sent = "".join(file["text"] for file in repo.json("loads", "gemini")["files"])
    assert [sent.count(text) for text in ("with tabs", "Sign every", "`recall`")] == [1, 1, 1]
    assert "connected already" in repo.ok("connect", "gemini").out


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("grows_later", [True, False])
def test_the_lines_go_where_codex_still_reads(repo, newline, grows_later):
    long = "".join(f"- Rule {n}{newline}" for n in range(4000))
    repo.write("AGENTS.md", f"- Short{newline}" if grows_later else long)
    if grows_later:
        repo.ok("connect", "codex", "--yes")
        repo.replace("AGENTS.md", f"- Short{newline}", long)
    assert guides(repo, "codex") == 0
    repo.ok("connect", "codex", "--yes")
    assert (guides(repo, "codex"), repo.read("AGENTS.md").count("`recall`")) == (1, 1)
    repo.ok("connect", "codex", "--remove", "--yes")
    assert repo.read("AGENTS.md") == long


def test_a_file_that_the_agent_does_not_read_is_reported(repo):
    repo.write("AGENTS.override.md", "Mine\n")
    assert "Codex does not read AGENTS.md" in repo.ok("connect", "codex", "--yes").out


def test_agents_that_share_a_file_share_the_lines_until_the_last_one_leaves(repo):
    repo.write("AGENTS.md", "Mine\n")
    before, agents = repo.snapshot(), ["codex", "opencode", "gemini", "claude"]
    for agent in agents:
        repo.ok("connect", agent, "--yes")
    while agents:
        assert {guides(repo, agent) for agent in agents} == {1}
        repo.ok("connect", agents.pop(0), "--remove", "--yes")
    assert repo.snapshot() == before


def test_claude_is_offered_a_link_that_works_from_a_sub_folder(repo, tmp_path):
    (tmp_path / "link").symlink_to("anywhere")  # Where that fails, the test is skipped.
    repo.write("CLAUDE.md", "@AGENTS.md\n")
    repo.write("AGENTS.md", "- Indent with tabs\n")
    repo.write("src/a.py", "")
    repo.ok("bootstrap", "--yes")
    (repo.root / ".claude/CLAUDE.md").unlink(missing_ok=True)
    repo.ok("render", "--check")
    assert "with tabs" not in repo.ok("loads", "claude", "--dir", "src", "--text").out
    assert ".claude/CLAUDE.md -> ../AGENTS.md" in repo.run("connect", "claude").out
    repo.ok("connect", "claude", "--yes")
    for folder in (".", "src"):
        assert repo.ok("loads", "claude", "--dir", folder, "--text").out.count("with tabs") == 1
    repo.ok("render", "--check")
    assert repo.json("bootstrap", "--dry-run")["adopted"] == 0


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


def test_a_new_repos_rules_reach_claude_in_a_sub_folder_once(repo):
    (repo.root.parent / "probe").symlink_to("repo")  # It is skipped where links cannot be made.
    repo.write("src/a.py", "")
    repo.ok("learn", "Indent with tabs", "--approve")
    repo.ok("render", "--stage")
    for folder in (".", "src"):
        assert repo.ok("loads", "claude", "--dir", folder, "--text").out.count("with tabs") == 1
    assert ".claude/CLAUDE.md" in repo.git("ls-files")
    assert repo.json("lint") == []


@pytest.mark.parametrize("claude_file", [None, "@AGENTS.md\n", "# Mine\n"])
@pytest.mark.parametrize("first", ["claude", "gemini", "cursor"])
def test_an_agent_gets_the_guide_once_whoever_is_connected_later(repo, first, claude_file):
    def guides(agent):
        files = repo.json("loads", agent)["files"]
        return sum(file["text"].count("`note` what you noticed") for file in files)

    repo.write("AGENTS.md", "# Ours\n")
    if claude_file:
        repo.write("CLAUDE.md", claude_file)
    for agent in (first, "codex"):
        repo.ok("connect", agent, "--yes")
    assert (guides(first), guides("codex")) == (1, 1)
    repo.ok("connect", "codex", "--remove", "--yes")
    assert guides(first) == 1
