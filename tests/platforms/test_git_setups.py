"""Git as people have it: their settings, hooks, partial clones and monorepos."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from curator_tui import git
from tests.checks.support import add, change, head, move, package, remove
from tests.support import CURATOR, Repo, needs_git_to_run_curator, use_awkward_git


def details(repo):
    return sorted(finding["detail"] for finding in repo.run("lint", "--json").json)


def test_a_missing_git_and_a_failing_one_say_why(repo, monkeypatch):
    with pytest.raises(git.GitError, match="nowhere"):
        git.output(repo.root, "cat-file", "-t", "nowhere")
    monkeypatch.setenv("PATH", str(repo.root))
    assert "git is not on the PATH" in repo.refused("lint")


def test_a_git_in_the_repo_is_never_run(repo, monkeypatch):
    add(repo, "src/auth.py", "src/app.py")
    remove(repo, "src/auth.py")
    repo.write("AGENTS.md", "- Login is in `src/auth.py`.\n")
    expected = details(repo)
    # It exits 0 and prints nothing, so lint would find nothing.
    repo.write("git", "#!/bin/sh\n").chmod(0o755)
    if os.name == "nt":
        shutil.copy(shutil.which("hostname"), repo.root / "git.exe")
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert [found["detail"] for found in repo.spawn("lint", "--json").json] == expected != []


# Settings


def sign_head(repo):
    """Give the last commit a signature, about which `git log` can then print lines."""
    header, _, message = repo.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN SSH SIGNATURE-----\n AAAA\n -----END SSH SIGNATURE-----"
    signed = repo.write(".git/signed", f"{header}\n{signature}\n\n{message}")
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-w", "-t", "commit", signed).strip())


def test_a_reverted_proposal_stays_away_when_commits_are_signed(repo):
    use_awkward_git()
    repo.ok("remember", "First")
    repo.commit()
    repo.ok("learn", "A mistake")
    repo.commit()
    sign_head(repo)
    repo.git("revert", "--no-edit", "HEAD")
    sign_head(repo)
    assert "A mistake" not in repo.texts("inbox")


def test_lint_finds_the_same_when_commits_are_signed(repo, tmp_path):
    add(repo, "src/auth.py", "src/app.py")
    change(repo, "AGENTS.md", "- Login is in `src/auth.py`.\n")
    move(repo, "src/auth.py", "src/login.py")
    sign_head(repo)
    expected = details(repo.clone(tmp_path / "plain"))
    use_awkward_git()
    assert details(repo) == expected != []


def test_a_hand_edit_has_its_author_when_commits_are_signed(repo):
    use_awkward_git()
    repo.write("AGENTS.md", "- Use pnpm\n")
    repo.ok("bootstrap", "--yes")
    repo.commit()
    repo.replace("AGENTS.md", "pnpm", "pnpm 9")
    repo.git("commit", "--all", "--message", "Pin it", "--author", "Ann <ann@example.com>")
    sign_head(repo)
    (item,) = repo.json("inbox")
    assert repo.json("show", item["id"])["actor"] == "Ann"


def test_adopted_lines_keep_their_age_when_the_file_of_ignored_commits_is_absent(repo, monkeypatch):
    use_awkward_git()
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2021-03-04T12:00:00Z")
    change(repo, "AGENTS.md", "- Use pnpm\n")
    repo.ok("bootstrap", "--yes")
    assert repo.json("show", repo.id_of("pnpm"))["created"].startswith("2021-03-04")


def test_a_clients_way_of_reading_pathspecs_is_not_inherited(repo, monkeypatch):
    repo.write("AGENTS.md", "- Use pnpm\n")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    repo.ok("bootstrap", "--yes")
    assert repo.texts("list") == ["Use pnpm"]


# Hooks


@pytest.fixture
def linked(repo, tmp_path):
    repo.ok("learn", "Use pnpm", "--approve")
    repo.ok("render")
    repo.commit()
    repo.git("worktree", "add", "--quiet", "-b", "linked", tmp_path / "linked")
    return Repo(tmp_path / "linked")


@needs_git_to_run_curator
@pytest.mark.parametrize("how", [["--all"], ["AGENTS.md"]], ids=str)
@pytest.mark.parametrize("options", [[], ["--work-tree=."]], ids=str)
def test_a_linked_worktrees_commit_hook_sees_the_drift_in_the_commit(repo, linked, options, how):
    hook = f"#!/bin/sh\n{shlex.join(CURATOR)} render --check --staged\n"
    repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    before = head(linked)
    linked.ok("learn", "Use uv", "--approve")
    linked.ok("render")
    linked.git(*options, "commit", "--message", "Without the log", *how, check=False)
    assert head(linked) == before
    linked.ok("render", "--stage")
    linked.git(*options, "commit", "--message", "Together")


def test_a_hooks_variables_do_not_apply_to_another_repo(repo, linked, tmp_path, monkeypatch):
    other = Repo.init(tmp_path / "other")
    add(other, "src/theirs.py")
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git/worktrees/linked"))
    monkeypatch.setenv("GIT_WORK_TREE", str(linked.root))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/worktrees/linked/index"))
    assert git.paths(other.root / "src", "ls-files", "-z") == ["theirs.py"]


def test_the_pre_commit_hooks_run_only_before_something_is_committed_or_pushed():
    """A hook that names no stages runs at every one that is installed, post-checkout too."""
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_bytes())
    for hook in hooks:
        assert "pre-commit" in hook["stages"]
        assert set(hook["stages"]) <= {"pre-commit", "pre-merge-commit", "pre-push", "manual"}


@pytest.mark.parametrize("links", ["true", "false"])
def test_the_staged_files_are_checked_with_or_without_real_links(repo, tmp_path, links):
    repo.write("AGENTS.md", "- Use pnpm\n")
    target = repo.git("hash-object", "-w", repo.write(".git/target", "AGENTS.md")).strip()
    repo.git("update-index", "--add", "--cacheinfo", f"120000,{target},CLAUDE.md")
    repo.git("config", "core.symlinks", links)
    repo.git("checkout", "--", "CLAUDE.md")
    repo.ok("bootstrap", "--yes")
    repo.ok("render", "--stage")
    repo.ok("render", "--check", "--staged")
    repo.ok("learn", "Use uv", "--approve")
    repo.git("add", ".curator")
    assert repo.run("render", "--check", "--staged").code == 1


# Partial clones

CLAIMS = """\
- Login is in `src/auth.py`.
- Prices come from `compute_total_fare()`.
- Ship with `npm run deploy:all`.
"""


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_says_what_it_could_not_check_and_does_not_remember_the_gap(
    repo, tmp_path, kind
):
    add(repo, "src/auth.py")
    change(repo, "src/fares.py", "def compute_total_fare():\n    pass\n")
    package(repo, **{"deploy:all": "./ship", "test": "jest"})
    move(repo, "src/auth.py", "src/login.py")
    change(repo, "src/fares.py", "def price():\n    pass\n")
    package(repo, test="jest")
    change(repo, "AGENTS.md", CLAIMS)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", f"--filter={kind}", repo.root.as_uri(), tmp_path / "partial")
    partial = Repo(tmp_path / "partial")
    objects = partial.git("count-objects", "--verbose")
    for _ in range(2):
        result = partial.run("lint")
        assert "Hint: Git could not read" in result.err and "removed functions" in result.err
        assert "has no such path" not in result.out
    assert partial.git("count-objects", "--verbose") == objects
    partial.git("fetch", "--quiet", "--refetch", "--no-filter")
    assert details(partial) == details(repo) and len(details(repo)) == 3
    assert partial.run("lint").err == ""


# A store in a sub-folder


@pytest.fixture
def web(repo):
    add(repo, "apps/web/src/auth.py", "apps/web/src/app.py", "libs/fares.py", "libs/zones.py")
    change(repo, "apps/web/src/app.py", "def compute_total_fare():\n    pass\n")
    (repo.root / "apps/web/.curator").mkdir()
    return Repo(repo.root / "apps/web")


def test_stale_claims_are_found_with_paths_from_the_top(repo, web):
    text = "- Login is in `src/auth.py`.\n- See `libs/fares.py` and `libs/zones.py`.\n"
    web.write("AGENTS.md", text + "- Call `compute_total_fare()` from `src/app.py`.\n")
    web.ok("bootstrap", "--yes")
    repo.commit()
    assert details(web) == []
    move(repo, "apps/web/src/auth.py", "apps/web/src/login.py")
    remove(repo, "libs/fares.py")
    change(web, "src/app.py", "def price():\n    pass\n")
    moved, symbol, outside = details(web)
    assert moved.startswith("`apps/web/src/auth.py` was renamed")
    assert "compute_total_fare" in symbol
    assert outside.startswith("`libs/fares.py` was removed")
    assert "Login is in `src/login.py`." in web.run("lint", "--json").out
    assert web.run("lint", "--format", "github").out.startswith("::error file=apps/web/AGENTS.md,")
    assert len(web.json("inbox")) == 3


def test_a_path_rules_glob_starts_from_the_store(repo, web):
    add(repo, "src/other.py")
    web.ok("learn", "Keep handlers thin", "--path", "src/*.py", "--approve")
    move(repo, "apps/web/src", "apps/web/app")
    (detail,) = details(web)
    assert detail.endswith("The files are now at `app/*.py`.")


def test_each_store_knows_its_branch_and_hears_from_its_own_worktrees(repo, web, tmp_path):
    (repo.root / "libs/.curator").mkdir()
    for store in (web, Repo(repo.root / "libs")):
        store.ok("learn", "First", "--approve")
    repo.commit()
    repo.git("worktree", "add", "--quiet", "-b", "fix/fares", tmp_path / "linked")
    Repo(tmp_path / "linked/apps/web").ok("note", "blocked", "Stuck")
    assert [(item["text"], item["branch"]) for item in web.json("inbox")] == [
        ("Stuck", "fix/fares")
    ]
    assert Repo(repo.root / "libs").json("inbox") == repo.json("inbox") == []


def test_a_brief_sends_its_reader_to_the_stores_folder_in_another_worktree(repo, web, tmp_path):
    web.ok("learn", "First", "--approve")
    repo.commit()
    repo.git("worktree", "add", "--quiet", "-b", "fix/fares", tmp_path / "linked")
    there = Repo((tmp_path / "linked/apps/web").resolve())
    there.ok("note", "followup", "Round the fares")
    said = web.ok("brief", "--branch", "fix/fares", "--for", "codex").out
    assert f"in the worktree `{there.root}`" in said


def test_the_staged_check_looks_at_the_stores_own_folder(web):
    web.ok("learn", "Use pnpm", "--approve")
    web.ok("render", "--stage")
    web.ok("render", "--check", "--staged")
    web.ok("learn", "Use uv", "--approve")
    web.git("add", ".curator")
    assert web.run("render", "--check", "--staged").code == 1
