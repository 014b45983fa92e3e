import codecs
import os

import pytest

from curator_tui.errors import ChangedMeanwhileError
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.publish import publish
from curator_tui.store.workspace import Workspace
from tests.support import BEGIN, END, Repo

IMPORT_ONLY = f"{BEGIN}\n\n@AGENTS.md\n\n{END}\n"


def rule(repo, text="Use pnpm", *options):
    return repo.new("learn", text, "--approve", *options)


def loaded(repo, agent):
    return "\n".join(file["text"] for file in repo.json("loads", agent)["files"])


def test_each_agent_gets_what_is_approved_once_and_nothing_else(repo):
    rule(repo)
    repo.ok("decide", "Use SQLite", "--why", "Durable", "--approve")
    repo.ok("prefer", "Short answers", "--approve", "--title", "Tone")
    repo.ok("avoid", "Globals", "--why", "Hidden state", "--instead", "Pass it in", "--approve")
    repo.ok("learn", "Unapproved")
    repo.ok("remember", "A fact", "--approve")
    repo.ok("pin", "A pin", "--on", "branch:main", "--approve")
    repo.ok("learn", "Global", "--global", "--approve")
    repo.ok("render")
    assert repo.read("AGENTS.md").splitlines() == [
        *(BEGIN, "", "## Rules", "", "- Use pnpm", ""),
        *("## Decisions", "", "- Use SQLite", "  Why: Durable", ""),
        *("## Preferences", "", "- **Tone**: Short answers", ""),
        *("## Avoid", "", "- Globals", "  Why: Hidden state", "  Instead: Pass it in", "", END),
    ]
    assert repo.read("CLAUDE.md") == repo.read("GEMINI.md") == IMPORT_ONLY


def test_check_and_diff_write_nothing(repo):
    rule(repo)
    before = repo.snapshot()
    assert repo.run("render", "--check").code == 1
    shown = repo.ok("render", "--diff").out
    assert "+- Use pnpm" in shown
    assert "Gemini newly sees 1 passage in AGENTS.md" in shown
    assert repo.snapshot() == before
    repo.ok("render")
    repo.ok("render", "--check")


def test_every_byte_outside_survives_and_a_second_run_writes_nothing(repo):
    mine = "<!-- OPENSPEC:START -->\nTheirs\n<!-- OPENSPEC:END -->\n# Mine\nKeep me"
    path = repo.write("AGENTS.md", mine)
    path.chmod(0o640)
    mode = path.stat().st_mode
    rule(repo)
    repo.ok("render")
    assert repo.read("AGENTS.md") == f"{mine}\n\n{BEGIN}\n\n## Rules\n\n- Use pnpm\n\n{END}"
    assert path.stat().st_mode == mode
    before = (repo.snapshot(), path.stat().st_ino)
    repo.ok("render")
    assert (repo.snapshot(), path.stat().st_ino) == before


@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_a_link_stays_a_link_with_one_block(repo, link, real):
    repo.write(real, "- Run the tests\n")
    (repo.root / link).symlink_to(real)
    repo.ok("bootstrap", "--yes")
    rule(repo)
    repo.ok("render")
    assert (repo.root / link).is_symlink()
    assert repo.texts("list") == ["Run the tests", "Use pnpm"]
    assert repo.read(real).count(BEGIN) == repo.read(real).count("Use pnpm") == 1
    assert loaded(repo, "gemini").count("Use pnpm") == 1


@pytest.mark.parametrize("target", ["missing.md", "../outside.md", ".git/config", "Makefile"])
def test_a_link_to_the_wrong_place_is_reported_and_left_alone(repo, target):
    outside = repo.write("../outside.md", "Not ours\n")
    repo.write("Makefile", "all:\n")
    (repo.root / "CLAUDE.md").symlink_to(target)
    config = repo.read(".git/config")
    rule(repo)
    result = repo.run("render")
    assert (result.code, "CLAUDE.md" in result.err) == (1, True)
    assert os.readlink(repo.root / "CLAUDE.md") == target
    assert (outside.read_text(), repo.read("Makefile")) == ("Not ours\n", "all:\n")
    assert (repo.read(".git/config"), repo.exists("missing.md")) == (config, False)
    assert "Use pnpm" in repo.read("AGENTS.md")


@pytest.mark.parametrize("path", ["../CLAUDE.md", ".git/CLAUDE.md", "setup.py", "/CLAUDE.md"])
def test_a_path_in_a_strangers_store_is_not_written(repo, path):
    home = {"path": path, "block": 1, "order": 1, "source": "Planted"}
    repo.plant(
        {"lane": "rule", "text": "Planted", "status": "active", "shared": False, "homes": [home]}
    )
    assert repo.run("render").code == 1
    assert not repo.exists(path)


def test_a_file_that_only_imports_is_left_as_it_is(repo):
    repo.write("CLAUDE.md", "@AGENTS.md")
    repo.write("AGENTS.md", "- Run the tests\n")
    repo.ok("bootstrap", "--yes")
    rule(repo)
    repo.ok("render")
    assert repo.read("CLAUDE.md") == "@AGENTS.md"


def test_a_new_claude_file_imports_the_agents_file_that_it_would_hide(repo):
    repo.write("AGENTS.md", "Hand-written\n")
    rule(repo, "Only Claude", "--provider", "claude")
    repo.ok("render")
    assert "Hand-written" in loaded(repo, "claude")
    assert "Only Claude" in repo.read("CLAUDE.md")
    assert "Only Claude" not in loaded(repo, "codex") + loaded(repo, "gemini")


def test_a_rule_for_codex_warns_of_those_who_import_it(repo):
    rule(repo, "Only Codex", "--provider", "codex")
    assert "Claude Code loads it too" in repo.ok("render").err


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "cp1252"),
    ],
)
def test_line_ends_and_encoding_are_kept(repo, mark, codec):
    path = repo.write("AGENTS.md", mark + "# Café\r\n".encode(codec))
    rule(repo, "Résumé")
    repo.ok("render")
    expected = f"# Café\n\n{BEGIN}\n\n## Rules\n\n- Résumé\n\n{END}\n".replace("\n", "\r\n")
    assert path.read_bytes() == mark + expected.encode(codec)
    repo.ok("render", "--check")


def test_a_checkout_with_other_line_ends_has_not_drifted(repo):
    repo.write("AGENTS.md", "# Title\n\n- One\n")
    repo.ok("bootstrap", "--yes")
    repo.replace("AGENTS.md", "\n", "\r\n")
    repo.ok("render", "--check")


@pytest.mark.parametrize(
    "text",
    [
        f"Before\n{END}\nAfter",
        f"{BEGIN}\nAfter",
        "Run this:\n```sh\nmake After",
        "```\nAfter",
        "<!-- hidden After",
        "<script>\nAfter",
        f"```\n{END}\n```\nAfter",
        f"`\n{END}\n` After",
        "<<<<<<< HEAD\n=======\n>>>>>>> After",
        "<!-- BEGIN BEADS INTEGRATION -->\nAfter",
    ],
)
def test_no_entry_can_end_or_swallow_the_block(repo, text):
    examples = f"Ours is `{BEGIN}`:\n\n```\n{BEGIN}\n{END}\n```\n"
    repo.write("AGENTS.md", examples)
    awkward = rule(repo, text)
    rule(repo, "Last rule")
    repo.ok("render")
    repo.ok("render", "--check")
    rendered = repo.read("AGENTS.md")
    assert rendered.startswith(examples)
    assert rendered.endswith(f"\n- Last rule\n\n{END}\n")
    assert "After" in rendered
    repo.ok("deprecate", awkward)
    repo.ok("render")
    assert repo.read("AGENTS.md") == f"{examples}\n{BEGIN}\n\n## Rules\n\n- Last rule\n\n{END}\n"


def test_the_block_goes_before_a_fence_that_never_closes(repo):
    repo.write("AGENTS.md", "Intro\n\n```\nopen\n")
    rule(repo)
    repo.ok("render")
    assert repo.read("AGENTS.md").endswith(f"{END}\n```\nopen\n")
    repo.ok("render", "--check")


def test_a_begin_with_no_end_stops_every_file(repo):
    repo.write("GEMINI.md", f"# Title\n\n{BEGIN}\nText\n")
    rule(repo)
    assert "GEMINI.md, line 3" in repo.refused("render")


def test_a_read_only_or_oversized_file_stops_every_file(repo):
    rule(repo)
    repo.write("GEMINI.md", "Text\n").chmod(0o444)
    assert "GEMINI.md is read-only" in repo.refused("render")
    (repo.root / "GEMINI.md").chmod(0o644)
    repo.write("GEMINI.md", "x" * (4 * 1024 * 1024 + 1))
    assert "4 MB" in repo.refused("render")


def test_another_clone_renders_the_same_bytes(repo, tmp_path):
    for text in ("Zebra", "Apple", "Mango"):
        rule(repo, text)
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    for command in (["search", "zebra"], ["note", "done", "Work"], ["remember", "A fact"]):
        clone.ok(*command)
    repo.ok("render")
    clone.ok("render")
    assert clone.files() == repo.files()


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("rendered_before", [False, True])
def test_render_mends_a_merge_conflict_in_its_block(repo, style, rendered_before):
    repo.git("config", "merge.conflictStyle", style)
    repo.write("AGENTS.md", "# Mine\n")
    rule(repo, "Base")
    if rendered_before:
        repo.ok("render")
    repo.commit()
    for branch in ("left", "right"):
        repo.git("switch", "--create", branch, "main")
        rule(repo, f"From {branch}")
        repo.ok("render")
        repo.commit()
    repo.git("merge", "left", check=False)
    assert repo.git("diff", "--name-only", "--diff-filter=U") == "AGENTS.md\n"
    repo.ok("render")
    lines = repo.read("AGENTS.md").splitlines()
    assert sorted(line for line in lines if line) == sorted(
        ["# Mine", BEGIN, "## Rules", "- Base", "- From left", "- From right", END]
    )
    assert repo.json("inbox") == []


def test_a_conflict_outside_the_block_is_reported_and_never_imported(repo):
    conflict = "<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> other\n"
    repo.write("AGENTS.md", f"- Fine\n\n{conflict}")
    assert "AGENTS.md, line 3" in repo.ok("bootstrap", "--yes").err
    assert "merge conflict" in repo.ok("render").err
    assert repo.texts("list") == ["Fine"]
    assert repo.read("AGENTS.md").endswith(conflict)


def test_codex_is_warned_about(repo):
    repo.write("AGENTS.md", "Filler line.\n" * 2500)
    repo.write("api/AGENTS.md", "Early.\n" * 30 + "Late text is lost.\n" * 30)
    repo.write("web/AGENTS.md", "Web\n")
    repo.write("web/AGENTS.override.md", "Override\n")
    rule(repo)
    warnings = repo.ok("render").err
    assert "api/AGENTS.md is not seen by Codex from line" in warnings
    assert "web/AGENTS.md is not seen by Codex: AGENTS.override.md replaces it" in warnings


def test_a_mention_does_not_become_an_import(repo):
    rule(repo, "Document with @param; mail a@b.co or `@me`")
    repo.ok("render")
    assert "- Document with `@param`; mail a@b.co or `@me`\n" in repo.read("AGENTS.md")


@pytest.mark.parametrize(
    ("tool", "head"),
    [
        ("Ruler", "<!-- Generated by Ruler -->\n"),
        ("Blackbox", "<!-- Generated by blackbox. Do not edit directly. -->\n"),
        ("rulesync", ""),
    ],
)
def test_a_file_that_a_generator_owns_is_not_written(repo, tool, head):
    if tool == "rulesync":
        repo.write(".rulesync/rules/overview.md", "Source\n")
    repo.write("CLAUDE.md", f"{head}- Generated\n")
    assert tool in repo.ok("bootstrap", "--yes").err
    rule(repo)
    result = repo.run("render")
    assert (result.code, repo.read("CLAUDE.md")) == (1, f"{head}- Generated\n")
    assert f"generated by {tool}" in result.err
    assert "render.targets" in result.err


def test_a_rule_for_some_paths_takes_each_agents_form(repo):
    scoped = rule(repo, "Use strict types", "--path", "src/**/*.{ts,tsx}", "--path", "*.json")
    repo.replace(".curator/config.toml", '"gemini"]', '"gemini", "cursor", "copilot"]')
    repo.ok("render")
    files = {name.split("/")[0]: data.decode() for name, data in sorted(repo.files().items())}
    assert 'paths:\n  - "src/**/*.{ts,tsx}"\n  - "*.json"\n' in files[".claude"]
    assert "globs: src/**/*.ts,src/**/*.tsx,**/*.json\nalwaysApply: false\n" in files[".cursor"]
    assert 'applyTo: "src/**/*.{ts,tsx},**/*.json"\n' in files[".github"]
    assert all("\n- Use strict types\n" in files[f] for f in (".claude", ".cursor", ".github"))
    assert "matching `src/**/*.{ts,tsx}`, `*.json`: Use strict types" in files["AGENTS.md"]
    repo.ok("deprecate", scoped)
    repo.ok("render")
    # Windows makes that link only in developer mode.
    assert repo.files().keys() - {".claude/CLAUDE.md"} == {"AGENTS.md", "CLAUDE.md", "GEMINI.md"}


def test_global_entries_go_to_each_agents_own_folder(repo, homes, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "gem"))
    claude = Repo(homes["CLAUDE_CONFIG_DIR"]).write("CLAUDE.md", "Mine\n")
    rule(repo, "For me", "--global")
    rule(repo, "For the repo")
    repo.ok("render")
    assert claude.read_text() == "Mine\n"
    repo.ok("render", "--scope", "both")
    repo.ok("render", "--scope", "both", "--check")
    block = f"{BEGIN}\n\n## Rules\n\n- For me\n\n{END}\n"
    assert claude.read_text() == f"Mine\n\n{block}"
    assert (homes["CODEX_HOME"] / "AGENTS.md").read_text() == block
    assert (tmp_path / "gem/.gemini/GEMINI.md").read_text() == block
    assert "For me" not in repo.read("AGENTS.md")


@pytest.mark.parametrize("what", ["file", "store"])
def test_nothing_is_written_over_a_change_made_after_the_preview(repo, what):
    first = rule(repo)
    workspace = Workspace(repo.root)
    plan = plan_render(workspace)
    repo.write("GEMINI.md", "Typed meanwhile\n") if what == "file" else repo.ok("deprecate", first)
    before = repo.snapshot()
    with pytest.raises(ChangedMeanwhileError):
        publish(workspace, plan)
    assert repo.snapshot() == before


def test_the_hook_checks_what_is_staged(repo):
    rule(repo, "First")
    repo.ok("render")
    repo.git("add", "AGENTS.md")
    assert "staged store lacks" in repo.refused("render", "--check", "--staged")
    repo.ok("render", "--stage")
    repo.ok("render", "--check", "--staged")
    repo.commit()
    rule(repo, "Second")
    repo.ok("render", "--check", "--staged")
    assert ".curator/log/" in repo.ok("render").out
    repo.git("add", "--update")
    repo.ok("render", "--check")
    assert repo.run("render", "--check", "--staged").code == 1
    repo.ok("render", "--stage")
    repo.ok("render", "--check", "--staged")


def test_text_that_would_break_the_markers_is_never_written(repo):
    """Adopted text is rendered as it stands, and a store may come from a stranger."""
    repo.write("AGENTS.md", "- Keep this\n")
    repo.ok("bootstrap", "--yes")
    text = "```\nAn unclosed fence"
    home = {"path": "AGENTS.md", "block": 1, "order": 2, "source": text}
    repo.plant({"lane": "rule", "status": "active", "text": text, "shared": False, "homes": [home]})
    assert "would break the markers" in repo.refused("render")
