"""What differs on macOS: decomposed names, a disk that ignores case, a linked temporary folder."""

import tempfile
import unicodedata

import pytest

from tests.checks.support import add, move, names
from tests.guards.support import guarded, refusal
from tests.serve.support import told
from tests.support import Repo

FORMS = ("NFC", "NFD")


def spelled(form, text):
    return unicodedata.normalize(form, text)


def reading(repo, path, **fields):
    return told(
        repo, "PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **fields
    )


@pytest.mark.parametrize("in_text", FORMS)
@pytest.mark.parametrize("on_disk", FORMS)
@pytest.mark.parametrize("name", ["src/café/menü.py", "ガイド/한글.py"])
def test_a_name_matches_in_either_form(repo, on_disk, in_text, name):
    path = repo.write(file := spelled(on_disk, name), "")
    folder = spelled(in_text, name.rpartition("/")[0])
    repo.ok("remember", f"`{spelled(in_text, name)}` is generated")
    repo.ok("remember", "Prices are in cents", "--path", f"{folder}/**")
    command = {"tool_name": "Bash", "tool_input": {"command": f"cat {file}"}}
    for said in (reading(repo, path), told(repo, "PostToolUse", session="s2", **command)):
        assert "is generated" in said and "in cents" in said
    guarded(repo, "--edit", f"{folder}/**")
    assert refusal(repo, f"echo > {file}")


def test_a_link_to_a_decomposed_name_is_not_stale(repo):
    add(repo, spelled("NFD", "docs/café.md"))
    assert names(repo, "See [this](docs/café.md) and [that](docs/zones.md).") == ["docs/zones.md"]


# A disk that ignores letter case. On Linux, set TMPDIR to a folder on one, such as exFAT.


@pytest.fixture
def other_spelling(repo):
    if not (path := repo.root.with_name("REPO")).exists():
        pytest.skip("This disk tells letter cases apart")
    return path


def test_a_rename_of_letter_case_makes_a_claim_stale_on_any_disk(repo):
    add(repo, "src/Auth.py")
    move(repo, "src/Auth.py", "src/moved.py")
    move(repo, "src/moved.py", "src/auth.py")
    assert names(repo, "Login is in `src/Auth.py`.") == ["src/Auth.py"]


def test_the_hook_knows_a_file_by_another_spelling(repo, other_spelling):
    repo.write("gen/fares.py", "")
    repo.ok("remember", "`gen/fares.py` is generated")
    assert "generated" in reading(repo, other_spelling / "GEN/Fares.py")
    guarded(repo, "--edit", "gen/**")
    assert refusal(repo, f"echo > {other_spelling.as_posix()}/GEN/new.py")


def test_a_file_that_is_spelled_otherwise_is_adopted_and_rendered_once(repo, other_spelling):
    repo.write("agents.md", "- Use pnpm\n")
    repo.commit()
    Repo(other_spelling).ok("bootstrap", "--yes")
    repo.ok("learn", "Use uv", "--approve")
    repo.ok("render", "--stage")
    assert sorted(repo.texts("list")) == ["Use pnpm", "Use uv"]
    staged = repo.git("show", ":agents.md")
    assert (staged.count("Use pnpm"), staged.count("Use uv")) == (1, 1)
    assert "AGENTS.md" not in repo.git("ls-files").split()
    repo.ok("render", "--check", "--staged")


# /tmp and /var are links there.


@pytest.fixture
def linked(repo, tmp_path, homes, monkeypatch):
    """The repo through a link, with the temporary folder and the homes behind links too."""
    (tmp_path / "var").symlink_to(tmp_path)
    (tmp_path / "users").symlink_to(homes["HOME"].parent)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "var"))
    for name, folder in homes.items():
        monkeypatch.setenv(name, str(tmp_path / "users" / folder.name))
    return Repo(tmp_path / "var/repo")


def test_a_round_works_through_links(linked):
    linked.write("AGENTS.md", "- Use pnpm\n")
    linked.ok("bootstrap", "--yes")
    linked.ok("learn", "Use uv", "--approve")
    linked.ok("render", "--stage")
    linked.ok("render", "--check", "--staged")
    linked.ok("learn", "Be brief", "--approve", "--global", "--provider", "claude")
    linked.ok("render", "--scope", "global")
    linked.ok("connect", "claude", "--local", "--yes")
    assert linked.ok("loads", "claude", "--text").out.count("Be brief") == 1
    linked.ok("remember", "`src/a.py` is generated")
    assert "generated" in reading(linked, linked.write("src/a.py", ""), cwd=str(linked.root))


def test_the_demo_opens_in_a_linked_folder(linked):
    linked.ok("demo", "--into", linked.root.parent / "sample")
    assert Repo(linked.root.parent / "sample").json("inbox")
