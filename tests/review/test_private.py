"""Private memory: one person's, for one repo, and never in a file that git could track."""

import pytest

from curator_tui import Curator, CuratorError
from tests.serve.support import prompt, told
from tests.support import Repo
from tests.tui.driver import opened

MINE = "Deploy from the zanzibar box"


def assert_unshared(repo):
    assert [name for name, data in repo.snapshot().items() if b"zanzibar" in data] == []


def scopes(repo, *lane):
    return [(entry["scope"], entry["status"]) for entry in repo.json("list", *lane)]


def test_it_is_shared_by_worktrees_and_survives_git_clean(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", tmp_path / "linked")
    Repo(tmp_path / "linked").ok("remember", MINE, "--private")
    repo.git("worktree", "remove", tmp_path / "linked")
    repo.git("clean", "-ffdx")
    assert repo.texts("list", "--scope", "private") == [MINE]
    assert MINE in repo.ok("recall", "deploy box").out
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert repo.clone(tmp_path / "clone").json("list") == []


def test_a_store_in_a_subfolder_has_its_own(repo):
    repo.write("app/.curator/config.toml", "format = 1\n")
    Repo(repo.root / "app").ok("remember", MINE, "--private")
    assert Repo(repo.root / "app").texts("list") == [MINE]
    assert repo.json("list") == []
    assert_unshared(repo)


def test_no_route_takes_it_to_a_tracked_file(repo):
    repo.write("AGENTS.md", "# Deploying\n\n- Deploy from the staging box\n")
    repo.write("src/AGENTS.md", "- Sort imports\n")
    repo.ok("bootstrap", "--yes")
    thread = repo.new("thread", "open", "Releases")
    rule = repo.new("learn", MINE, "--private", "--approve", "--path", "src/**")
    repo.ok("learn", "Deploy from the staging box, zanzibar", "--private")
    repo.ok("pin", "--entry", rule, "--on", "branch:main")
    successor = repo.new("learn", f"{MINE} only", "--supersedes", rule, "--approve")
    note = repo.new("note", "blocked", "Is zanzibar up?", "--private", "--thread", thread)
    repo.ok("note", "surprise", "zanzibar is slow", "--private")
    repo.ok("answer", note, "zanzibar is up")
    repo.ok("promote", repo.new("comment", "FB-1", "Decision: use zanzibar", "--private"))
    printed = [repo.ok("export", "jsonl"), repo.ok("export", "tinydb"), repo.ok("round", "finish")]
    assert not any("zanzibar" in result.out for result in printed)
    repo.ok("render", "--scope", "both")
    repo.run("doctor")
    repo.ok("compact", "--private")
    assert_unshared(repo)
    repo.ok("purge", successor, "--yes")
    assert_unshared(repo)


def test_what_would_share_it_is_refused(repo, tmp_path):
    shared = repo.new("learn", "Deploy on Fridays", "--approve")
    mine = repo.new("learn", MINE, "--private")
    assert "not private" in repo.refused("learn", MINE, "--private", "--supersedes", shared)
    assert "not private" in repo.refused("pin", "--entry", shared, "--on", "branch:x", "--private")
    assert "never rendered" in repo.refused("learn", MINE, "--private", "--in", "AGENTS.md#A")
    assert "never rendered" in repo.refused("approve", mine, "--in", "AGENTS.md#A")
    assert "never rendered" in repo.refused("share", mine)
    assert "different stores" in repo.refused("supersede", shared, "--with", mine)
    assert "either" in repo.refused("learn", MINE, "--private", "--global")
    assert "either" in repo.refused("move", mine, "fact", "--scope", "project")
    with Curator.open(repo.root) as curator, pytest.raises(CuratorError, match="never rendered"):
        curator.render(scope="private")
    (tmp_path / "plain").mkdir()
    assert "git init" in Repo(tmp_path / "plain").refused("learn", MINE, "--private")


def test_the_hook_stands_in_for_the_files(repo):
    repo.ok("learn", MINE, "--private", "--approve")
    repo.ok("learn", "Not approved", "--private")
    repo.ok("learn", "Use tabs here", "--private", "--approve", "--path", "src/**")
    start = told(repo, "SessionStart", source="startup")
    assert MINE in start
    assert "Not approved" not in start
    assert "tabs" not in start
    assert prompt(repo, "Deploy from the box") == ""
    file = {"file_path": str(repo.write("src/a.py", ""))}
    assert "Use tabs here" in told(repo, "PostToolUse", tool_name="Read", tool_input=file)


def test_a_move_keeps_the_meaning_and_is_undone_as_one(repo):
    repo.write("AGENTS.md", "# On staging\n\n- Wipe freely\n- Seed first\n")
    repo.ok("bootstrap", "--yes")
    old = repo.id_of("Wipe freely")
    result = repo.ok("move", old, "--scope", "private", "--json")
    assert (result.json["title"], result.json["status"]) == ("On staging", "active")
    assert f"curator purge {old[:8]}" in result.err
    repo.ok("render")
    assert "Wipe" not in repo.read("AGENTS.md")
    repo.ok("undo")
    assert scopes(repo) == [("project", "active")] * 2
    repo.ok("undo", repo.json("log")[0]["id"])
    assert scopes(repo) == [("project", "active"), ("private", "active")]


def test_undoing_a_move_to_the_project_says_how_to_remove_the_copy(repo):
    mine = repo.new("learn", MINE, "--private")
    copy = repo.new("move", mine, "--scope", "project")
    assert f"`curator purge {copy[:8]}`" in repo.ok("undo").err
    repo.ok("purge", copy[:8], "--yes")
    assert_unshared(repo)
    assert repo.texts("list", "--scope", "private") == [MINE]


def test_undoing_a_move_out_of_the_project_asks_for_no_purge(repo):
    repo.ok("move", repo.new("learn", "Sign every tag"), "--scope", "private")
    assert repo.ok("undo").err == ""


async def test_the_app_says_how_to_remove_the_copy_of_an_undone_move(repo):
    repo.ok("learn", MINE)
    async with opened(repo) as ui:
        await ui.see(MINE)
        await ui.press("M", "1")
        await ui.until(lambda: "private" in ui.cursor_row)
        await ui.press("M", "2")
        await ui.press("u")
        await ui.until(lambda: any("curator purge" in n.message for n in ui.app._notifications))


def test_only_the_present_wording_is_published(repo):
    first = repo.new("learn", MINE, "--private", "--approve")
    second = repo.new("supersede", first, "Deploy from CI")
    repo.ok("pin", "--entry", second, "--on", "branch:main")
    moved = repo.new("move", second, "--scope", "project")
    repo.ok("render")
    assert "Deploy from CI" in repo.read("AGENTS.md")
    assert [(p["scope"], p["entry"]) for p in repo.json("list", "pin")] == [("project", moved)]
    assert_unshared(repo)


def test_a_thread_takes_its_notes_along(repo):
    thread = repo.new("thread", "open", "Releases")
    note = repo.new("thread", "add", thread, "Tagged")
    assert "goes along" in repo.refused("move", note, "--scope", "global")
    moved = repo.json("move", thread, "--scope", "global")
    assert [note["text"] for note in moved["notes"]] == ["Tagged"]
    assert scopes(repo) == [("global", "active")] * 2


async def test_one_key_moves_an_entry_and_one_takes_it_back(repo):
    repo.ok("learn", "Sign every tag")
    async with opened(repo) as ui:
        await ui.see("Sign every tag")
        await ui.press("M", "1")
        await ui.until(lambda: "private" in ui.cursor_row)
        assert scopes(repo) == [("private", "proposed")]
        await ui.press("M", "3")
        assert scopes(repo) == [("global", "proposed")]
        await ui.press("u", "u")
        assert scopes(repo) == [("project", "proposed")]


@pytest.mark.parametrize(("key", "scope"), [("enter", "private"), ("2", "project")])
async def test_approving_one_users_preference_offers_private(repo, key, scope):
    repo.ok("prefer", "Short answers", "--user", "Ana")
    async with opened(repo) as ui:
        await ui.see("Short answers")
        await ui.press("a")
        await ui.see("A preference of Ana")
        await ui.press(key)
    assert scopes(repo) == [(scope, "active")]


async def test_writing_one_users_preference_offers_private(repo):
    repo.ok("learn", "Sign every tag")
    async with opened(repo) as ui:
        await ui.press("n", "p")
        await ui.type("Terse")
        ui.app.screen._controls["user"].value = "Ana"
        await ui.press("enter")
        await ui.see("not only Ana")
        assert scopes(repo, "preference") == []
        await ui.press("enter")
    assert scopes(repo, "preference") == [("project", "active")]


def test_the_lint_baseline_does_not_quote_it(repo):
    repo.write("src/zanzibar.py", "print()\n")
    repo.write("src/main.py", "")
    repo.commit()
    repo.git("rm", "src/zanzibar.py")
    repo.commit()
    repo.ok("learn", "Deploy with `src/zanzibar.py`", "--private", "--approve")
    assert "zanzibar" in repo.run("lint", "--update-baseline").out
    assert repo.exists(".curator-baseline.json")
    assert_unshared(repo)


def test_without_a_flag_an_entry_goes_to_the_projects_store(repo):
    scopes = [repo.json("learn", f"Be kind{flag}", *flag)["scope"] for flag in ([], ["--global"])]
    assert scopes == ["project", "global"]
