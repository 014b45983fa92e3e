"""The public Python API, used as docs/python.md shows it."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tinydb import where

import curator_tui
from curator_tui import AntiPattern, ChangedMeanwhileError, Curator, CuratorError, Guide
from curator_tui.text.filters import parse_filter
from tests.support import Repo

ROOT = Path(__file__).parent.parent


@pytest.fixture
def curator(repo):
    with Curator.open(repo.root) as opened:
        yield opened


def test_the_examples_in_the_docs_run(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), {})
    assert "- Sign every tag" in repo.read("AGENTS.md")
    assert [name for name in curator_tui.__all__ if f"`{name}`" not in page] == []


def test_the_docs_give_each_methods_real_parameters(curator):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    listed = []
    for section in page.split("\n## "):
        group = re.match(r"`curator\.(\w+)`", section)
        owner = getattr(curator, group[1]) if group else curator
        for cell in re.findall(r"(?m)^\| (`\w+\(.*?) \|", section):
            listed += [(owner, *found) for found in re.findall(r"`(\w+)\((.*?)\)`", cell)]
    assert len(listed) > 50
    for owner, name, written in listed:
        real = inspect.signature(getattr(owner, name)).parameters
        by_position = re.split(r"(?:^|, )\*", written)[0].split(", ")
        keywords = {key for key, one in real.items() if one.kind == one.KEYWORD_ONLY}
        assert keywords.isdisjoint(one.partition("=")[0] for one in by_position), name
        for parameter in (one for one in written.split(", ") if one.strip("*")):
            key, _, default = parameter.lstrip("*").partition("=")
            if key == "..." or default == "..." or (name, key) == ("pin", "until"):
                continue
            assert key in real, (name, key)
            assert not default or real[key].default == ast.literal_eval(default), (name, key)


def test_every_exported_name_exists_and_importing_loads_none_of_them():
    assert all(getattr(curator_tui, name) for name in curator_tui.__all__)
    script = "import sys, curator_tui; print([m for m in sys.modules if m.startswith('curator_')])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "['curator_tui']\n"


def test_an_entry_is_typed_and_read_only(curator):
    entry = curator.write("anti-pattern", "Mock it", why="Bugs", instead="Run it", tags=["ci"])
    assert isinstance(entry, AntiPattern)
    assert (entry.lane, entry.status, entry.instead, entry.tags) == (
        *("anti-pattern", "proposed", "Run it"),
        ("ci",),
    )
    with pytest.raises(AttributeError, match="read-only"):
        entry.status = "active"
    entry.to_dict()["tags"].append("other")
    assert entry.tags == ("ci",)


def test_a_verdict_on_an_entry_is_refused_once_it_has_changed(curator, repo):
    entry = curator.write("rule", "Sign tags")
    repo.ok("edit", entry.id, "--text", "Do not sign tags")
    with pytest.raises(ChangedMeanwhileError):
        curator.approve(entry)
    approval = curator.approve(entry.id)
    assert approval.entry.text == "Do not sign tags"
    assert curator.undo(approval).entry.status == "proposed"


def test_bad_input_is_refused_with_its_cause(curator, tmp_path):
    with pytest.raises(CuratorError, match="Unknown scope 'globl'"):
        curator.write("rule", "Sign tags", scope="globl")
    with pytest.raises(CuratorError, match="Unknown lane"):
        curator.table("ruel")
    with pytest.raises(CuratorError, match="has no instead"):
        curator.write("rule", "Sign tags", instead="Nothing")
    with pytest.raises(CuratorError, match="not a folder"):
        Curator.open(tmp_path / "missing")


def test_a_table_follows_both_stores_and_refuses_writes(curator, repo):
    rules = curator.table("rule")
    assert (rules.all(), repo.exists(".curator")) == ([], False)
    repo.ok("learn", "Ours", "--approve")
    repo.ok("learn", "Mine", "--approve", "--global", "--tag", "git")
    repo.ok("reject", repo.new("learn", "Refused"))
    status = where("status")
    for query, expected in [
        (status == "active", ["Ours", "Mine"]),
        (status != "active", ["Refused"]),
        ((status == "active") & where("tags").any(["git"]), ["Mine"]),
        ((status == "rejected") | (where("scope") == "global"), ["Refused", "Mine"]),
        (~(status == "rejected"), ["Ours", "Mine"]),
        (status.one_of(["rejected", "proposed"]), ["Refused"]),
    ]:
        assert [document["text"] for document in rules.search(query)] == expected
    mine = rules.get(where("text") == "Mine")
    assert (len(rules), rules.get(doc_id=mine.doc_id)) == (3, mine)
    for write in (lambda: rules.insert({"text": "New"}), rules.truncate):
        with pytest.raises(CuratorError, match="read-only"):
            write()


def test_reading_gives_what_the_commands_give(curator, repo):
    repo.ok("learn", "Use pnpm for installs", "--approve")
    repo.ok("learn", "Use pnpm for installs")
    assert [item.to_dict() | {"new": False} for item in curator.inbox()] == repo.json("inbox")
    assert [finding.to_dict() for finding in curator.lint()] == repo.run("lint", "--json").json
    assert curator.recall("pnpm").text == repo.ok("recall", "pnpm").out != ""
    assert [type(found) for found in curator.search("sm-lanes")] == [Guide]
    assert "+- Use pnpm" in curator.render(dry_run=True).diffs["AGENTS.md"]
    assert not repo.exists("AGENTS.md")


GUIDE = "# Guide\n\n## Style\n\n- Indent with tabs\n\n## Testing\n\n- Run pytest before a push\n"


@pytest.fixture
def adopted(curator, repo):
    repo.write("AGENTS.md", GUIDE)
    assert curator.files.bootstrap(dry_run=True).adopted == 2
    assert not repo.exists(".curator")
    assert curator.files.bootstrap().files == ["AGENTS.md"]
    return curator


@pytest.mark.parametrize(
    "command",
    [
        ["supersede", "Sign each tag"],
        ["edit", "--text", "Sign each tag"],
        ["approve"],
        ["show"],
        ["log"],
    ],
    ids=str,
)
def test_a_command_takes_the_id_that_the_inbox_printed_for_a_hand_edit(adopted, repo, command):
    repo.replace("AGENTS.md", "- Indent with tabs\n", "- Indent with tabs\n- Sign tags\n")
    (printed,) = re.findall(r"([0-9a-f]{8})  Sign tags", repo.ok("inbox").out)
    repo.ok(command[0], printed.upper(), *command[1:])
    if command[0] == "supersede":
        assert repo.status(printed) == "superseded"
        repo.ok("render")
        assert "- Indent with tabs\n- Sign each tag\n" in repo.read("AGENTS.md")
        assert "Sign tags" not in repo.read("AGENTS.md")


def test_a_hand_edit_that_no_store_holds_is_not_purged(adopted, repo):
    repo.replace("AGENTS.md", "- Indent with tabs\n", "- Indent with tabs\n- Sign tags\n")
    assert "Delete it there" in repo.refused("purge", adopted.inbox()[0].entry.id, "--yes")


def test_approve_lands_near_similar_entries_only_on_request(adopted, repo):
    adopted.approve(adopted.write("rule", "Indent YAML with spaces, not tabs"), near_similar=True)
    adopted.approve(adopted.write("rule", "Indent Makefiles with tabs"))
    adopted.render()
    style, rest = repo.read("AGENTS.md").split("## Testing")
    assert ("YAML" in style, "Makefiles" in rest) == (True, True)


def test_sections_are_moved_renamed_rewritten_and_extracted(adopted, repo):
    files = adopted.files
    files.shift_section(files.section("AGENTS.md", "Testing"), -1)
    renamed = files.rename_section(files.section("AGENTS.md", "Style"), "Layout")
    adopted.undo(renamed.receipt)
    adopted.redo(renamed.receipt)
    layout = files.section("AGENTS.md", "Layout")
    files.rewrite_section(layout, files.section_text(layout).replace("tabs", "spaces"))
    ((outline, _),) = files.outline("AGENTS.md")
    assert [section.title for section in outline.sections] == ["Guide", "Testing", "Layout"]
    assert files.extract("AGENTS.md", "Testing", to="docs/testing.md").entries
    adopted.render()
    assert "## Layout\n\n- Indent with spaces" in repo.read("AGENTS.md")
    assert "Run pytest" in repo.read("docs/testing.md")


def test_a_plan_is_written_by_any_curator_of_its_repo_while_it_is_current(adopted, repo):
    adopted.write("rule", "Sign tags", approve=True)
    (outdated,) = adopted.files.plan_render()
    adopted.write("rule", "Squash merges", approve=True)
    with pytest.raises(ChangedMeanwhileError):
        adopted.files.publish(outdated.plan)
    repo.git("add", ".")
    with pytest.raises(CuratorError, match="git's index"):
        adopted.files.publish(adopted.files.plan_render(staged=True)[0].plan)
    with adopted.reopen() as other:
        (current,) = other.files.plan_render()
    adopted.files.publish(current.plan)
    assert "Squash merges" in repo.read("AGENTS.md")


def test_the_groups_give_what_the_commands_give(adopted, repo):
    repo.ok("note", "done", "Shipped the kiosk")
    assert adopted.files.loads("codex").to_dict() == repo.json("loads", "codex")
    assert adopted.rounds.stats() == repo.json("stats")
    assert [event.to_dict() for event in adopted.rounds.log()] == repo.json("log")
    assert [found._asdict() for found in adopted.upkeep.doctor()] == repo.json("doctor")
    summary = repo.json("round", "finish", "--dry-run")
    assert adopted.rounds.finish().to_dict() == summary
    assert adopted.list_entries("note") == []
    assert adopted.upkeep.connect("claude", dry_run=True).changes and not repo.exists(".mcp.json")
    adopted.upkeep.connect("claude")
    assert repo.exists(".mcp.json")


def test_an_export_is_imported_and_that_is_undone(adopted, repo, tmp_path):
    assert adopted.sources.export("jsonl", "all.jsonl").written == 2
    with Curator.open(Repo.init(tmp_path / "other").root) as other:
        done = other.sources.import_from(repo.root / "all.jsonl")
        assert len(other.list_entries()) == 2
        other.undo(done.receipt)
        assert other.list_entries() == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.files.loads("clod"), "Unknown agent 'clod'"),
        (lambda c: c.files.eject(scope="private"), "never rendered"),
        (lambda c: c.files.extract("AGENTS.md", "Style", to="a.md", skill="b"), "only one"),
        (lambda c: c.sources.export("csv", "a.csv"), "Unknown format 'csv'"),
        (lambda c: c.sources.export("jsonl"), "Give the path"),
        (lambda c: c.sources.harvest(agent="clod"), "Unknown agent 'clod'"),
        (lambda c: c.upkeep.connect("clod"), "Cannot connect 'clod'"),
        (lambda c: c.list_entries(scope="globl"), "Unknown scope"),
    ],
)
def test_the_groups_name_the_cause_of_a_refusal(curator, call, cause):
    with pytest.raises(CuratorError, match=cause):
        call(curator)


def test_a_filter_means_the_same_to_list_search_and_the_app(adopted, repo):
    adopted.write("fact", "Ferries leave hourly", tags=["Straße", "ci"], approve=True)
    adopted.write("fact", "Kiosks close at ten", tags=["ci-nightly"], scope="global", approve=True)
    everything = adopted.list_entries()
    held = {
        "lane": lambda entry: [entry.lane],
        "tag": lambda entry: entry.tags,
        "actor": lambda entry: [entry.actor],
        "scope": lambda entry: [entry.scope],
        "file": lambda entry: entry.files,
        "section": lambda entry: [" > ".join(entry.headings)],
    }
    for query, count, flags in [
        ("lane:Facts", 2, ["Facts"]),
        ("tag:STRASSE tag:ci", 1, ["--tag", "STRASSE", "--tag", "ci"]),
        ("tag:ci-", 0, ["--tag", "ci-"]),
        ("actor:dev", 4, ["--actor", "dev"]),
        ("scope:global", 1, ["--scope", "global"]),
        ("-tag:ci", 3, None),
        ("file:agents", 2, None),
        ("file:gents", 0, None),
        ("section:sty", 1, None),
    ]:
        conditions = parse_filter(query).conditions
        meant = {e.id for e in everything if all(c.holds(held[c.key](e)) for c in conditions)}
        assert len(meant) == count, query
        assert {found.id for found in adopted.search(query)} == meant, query
        assert not flags or {entry["id"] for entry in repo.json("list", *flags)} == meant, query


def test_a_write_is_signed_with_the_name_that_git_has_now(repo, tmp_path, monkeypatch):
    def signature():
        return repo.json("note", "done", "Shipped")["actor"]

    assert signature() == "Dev"
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert signature() == "Dev"
    repo.git("config", "user.name", "Ada")
    assert signature() == "Ada"
    with monkeypatch.context() as overridden:
        overridden.setenv("GIT_CONFIG_PARAMETERS", "'user.name=Bea'")
        assert signature() == "Bea"
    repo.git("config", "include.path", tmp_path / "more")
    assert signature() == "Ada"
    (tmp_path / "more").write_text("[user]\nname = Cyd\n")
    assert signature() == "Cyd"


def test_mypy_rejects_a_misspelt_name(tmp_path):
    mistakes = [
        'entry.status == "aproved"',
        'workspace.store("globl")',
        'entry.lane == "rules"',
        'workspace.change("project", "aprove")',
        'entry.text = "Other words"',
        "entry.instead",
    ]
    script = tmp_path / "script.py"
    script.write_text(
        "from curator_tui import Entry\nfrom curator_tui.store.workspace import Workspace\n"
        "def use(entry: Entry, workspace: Workspace) -> None:\n"
        + "".join(f"    {line}\n" for line in ['entry.status == "active"', *mistakes])
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True, text=True
    )
    lines = {int(line) for line in re.findall(r"script.py:(\d+): error", done.stdout)}
    assert lines == set(range(5, 5 + len(mistakes))), done.stdout
