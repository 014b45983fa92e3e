"""A purge leaves no trace in the log, any cache or git's index."""

import shutil
from pathlib import Path

import pytest

from tests.serve.support import told
from tests.support import Repo


def holders(repo, words):
    files = (
        path for path in repo.root.rglob("*") if path.is_file() and "objects" not in path.parts
    )
    return [path.name for path in files if words.encode() in path.read_bytes().lower()]


@pytest.mark.parametrize("packed", [False, True])
def test_purge_leaves_the_text_nowhere_but_in_git_history(repo, packed):
    repo.write("AGENTS.md", "## Hosts\n\n- The host is zanzibar\n- Keep this\n")
    repo.ok("bootstrap", "--yes")
    entry = repo.id_of("zanzibar")
    repo.ok("edit", entry, "--why", "zanzibar is fast")
    repo.ok("pin", "--entry", entry, "--on", "branch:main")
    repo.ok("search", "zanzibr")
    if packed:
        repo.ok("compact")
    repo.commit()
    assert "--yes" in repo.refused("purge", entry)
    assert "Git history" in repo.ok("purge", entry, "--yes").out
    assert (repo.texts("list"), holders(repo, "zanzibar")) == (["Keep this"], [])
    assert "## Hosts\n\n- Keep this\n" in repo.read("AGENTS.md")
    repo.ok("render", "--check")

    repo.git("checkout", "HEAD", "--", ".curator/log")
    shown = repo.ok("list", "--all", "--json").out + repo.ok("log", "--json").out
    assert "zanzibar" not in shown
    assert holders(repo, "zanzibar")
    assert "scrubbed again" in repo.ok("doctor").out
    assert holders(repo, "zanzibar") == []


def test_purging_an_answered_note_takes_the_pins_quotation_too(repo):
    note = repo.new("note", "blocked", "May I use the zanzibar host?")
    repo.ok("answer", note, "Ask the harbour master")
    assert "zanzibar" in repo.ok("recall", "anything").out
    repo.ok("purge", note, "--yes")
    assert "zanzibar" not in repo.ok("recall", "anything").out
    assert holders(repo, "zanzibar") == []


def run_the_tool_hook(repo):
    told(repo, "PostToolUse", tool_name="Read", tool_input={"file_path": "src/a.py"})


@pytest.mark.parametrize("scope", [[], ["--private"], ["--global"]], ids=str)
def test_no_cache_of_any_checkout_keeps_the_words(repo, tmp_path, homes, scope):
    repo.ok("learn", "Base")
    repo.commit()
    repo.git("worktree", "add", tmp_path / "linked")
    unrelated = Repo.init(tmp_path / "unrelated")
    unrelated.ok("learn", "Base")
    fact = repo.new("remember", "On `fatal: cannot reach zanzibar`, retry", *scope)
    checkouts = [repo, Repo(tmp_path / "linked"), unrelated]
    for checkout in checkouts:
        run_the_tool_hook(checkout)
        checkout.ok("inbox")
    seen_by = {"--private": 2, "--global": 3}.get("".join(scope), 1)
    assert holders(Repo(tmp_path), "zanzibar").count("signals.json") == seen_by
    repo.ok("purge", fact, "--yes")
    assert holders(Repo(tmp_path), "zanzibar") == []
    assert holders(Repo(homes["CURATOR_HOME"]), "zanzibar") == []


def test_doctor_empties_the_caches_once_a_teammates_purge_has_arrived(repo, tmp_path):
    fact = repo.new("remember", "On `fatal: cannot reach zanzibar`, retry")
    repo.commit()
    teammate = repo.clone(tmp_path / "teammate")
    run_the_tool_hook(teammate)
    repo.ok("purge", fact, "--yes")
    repo.commit()
    teammate.git("pull", "--quiet")
    assert "signals.json" in holders(teammate, "zanzibar")
    assert teammate.ok("doctor").out == "All is well.\n"
    assert holders(teammate, "zanzibar") == []
    run_the_tool_hook(teammate)
    teammate.ok("doctor")
    assert teammate.exists(".curator/cache/signals.json")


@pytest.mark.parametrize(("cache", "status"), [("index.sqlite", 0), ("signals.json", 1)])
def test_a_cache_that_cannot_be_deleted_is_wiped_or_fails_the_purge(
    repo, monkeypatch, cache, status
):
    fact, unlink = repo.new("remember", "Host zanzibar is in `src/a.py`"), Path.unlink
    run_the_tool_hook(repo)

    def held_open(path, **options):
        if path.name == cache:
            raise PermissionError(13, "Access is denied", str(path))
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", held_open)
        result = repo.run("purge", fact, "--yes")
    assert (result.code, cache in result.err) == (status, bool(status))
    if status:
        repo.ok("doctor")
    assert holders(repo, "zanzibar") == []


def test_doctor_deletes_a_damaged_cache_and_says_nothing_of_a_foreign_one(repo, tmp_path):
    repo.ok("remember", "`src/a.py` is generated")
    run_the_tool_hook(repo)
    copy = Repo(shutil.copytree(repo.root, tmp_path / "copy"))
    assert copy.ok("doctor").out == "All is well.\n"
    repo.replace(".curator/cache/signals.json", "a.py", "b.py")
    repo.write(".curator/cache/vectors.sqlite", "not a database" * 99)
    found = repo.ok("doctor").out
    assert ("signals.json" in found, "vectors.sqlite" in found) == (True, True)
    assert not any(one.exists(".curator/cache/signals.json") for one in (repo, copy))


@pytest.mark.parametrize("link", [".curator/cache", ".curator/cache/signals.json"])
def test_a_link_in_the_cache_leads_no_deletion_out_of_it(repo, tmp_path, link):
    fact = repo.new("remember", "Host zanzibar")
    mine = Repo(tmp_path / "outside").write("signals.json", "mine")
    shutil.rmtree(repo.root / link, ignore_errors=True)
    (repo.root / link).symlink_to(mine.parent)
    repo.ok("doctor")
    repo.ok("purge", fact, "--yes")
    assert mine.read_text() == "mine"


def in_the_last_commit(repo):
    return repo.git("grep", "-l", "zanzibar", "HEAD", check=False).split()


@pytest.mark.parametrize("path", [[], ["--path", "*.sql"]], ids=["AGENTS.md", "a rule file"])
@pytest.mark.parametrize("between", ["nothing", "compact", "commit"])
def test_the_next_commit_lacks_what_was_staged(repo, path, between):
    repo.ok("learn", "Keep this", "--approve")
    rule = repo.new("learn", "Deploy to zanzibar", "--approve", *path)
    repo.ok("render", "--stage")
    repo.ok("remember", "Not staged yet")
    if between == "compact":
        repo.ok("compact")
    elif between == "commit":
        repo.commit()
    repo.ok("purge", rule, "--yes")
    repo.git("commit", "--message", "Work")
    assert in_the_last_commit(repo) == []
    repo.ok("render", "--check", "--staged")


@pytest.mark.parametrize("since", ["typed", "reworded"])
def test_a_file_with_unstaged_edits_is_named_and_not_staged(repo, since):
    rule = repo.new("learn", "Deploy to zanzibar", "--approve")
    repo.ok("learn", "Keep this", "--approve")
    repo.ok("render", "--stage")
    if since == "typed":
        repo.write("AGENTS.md", f"A draft\n\n{repo.read('AGENTS.md')}")
    else:
        repo.ok("edit", rule, "--text", "Deploy to the draft host")
        repo.ok("render")
    result = repo.run("purge", rule, "--yes")
    assert (result.code, "`git add AGENTS.md`" in result.err) == (1, True)
    assert "draft" not in repo.git("show", ":AGENTS.md")


def test_a_purge_stages_nothing_if_git_never_had_the_entry(repo):
    repo.ok("learn", "Keep this", "--approve")
    repo.ok("render")
    repo.commit()
    rule = repo.new("learn", "Deploy to zanzibar", "--approve")
    repo.ok("render")
    repo.ok("purge", rule, "--yes")
    assert repo.git("diff", "--cached", "--name-only") == ""
