"""The log's files are plain JSON, and `doctor` resolves git's rare conflicts in them."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest

from curator_tui.model import times

WORDS = "the ferry leaves from the north pier unless the wind is strong "


def log_files(repo):
    return {k: v.decode() for k, v in repo.snapshot().items() if k.startswith(".curator/log/")}


@pytest.mark.parametrize("packed", [False, True])
def test_every_word_of_the_log_can_be_found_with_grep(repo, packed):
    texts = [(WORDS * 300).strip(), "渡し船は北の桟橋から出ます。" * 100, "Sign every tag 😀"]
    for text in texts:
        repo.ok("remember", text)
    if packed:
        repo.ok("compact")
    log = "".join(log_files(repo).values())
    assert [text in log for text in texts] == [True] * 3
    assert not re.search(r"\t|  |\\u", log)


@pytest.mark.parametrize("packed", [False, True])
def test_a_file_with_tabs_and_escapes_is_read_and_purged(repo, packed):
    """An earlier release wrote them."""
    secret = repo.new("remember", "The host is zanzibar")
    if packed:
        repo.ok("compact")
    ((name, text),) = log_files(repo).items()
    text = json.dumps(json.loads(text), separators=(",\t ", ":\t")) + "\n"
    text = text.replace("zanzibar", r"zan\u007aibar")
    repo.write(name, text.replace(secret, f"\\u{ord(secret[0]):04x}{secret[1:]}"))
    shutil.rmtree(repo.root / ".curator/cache")
    assert repo.texts("list") == ["The host is zanzibar"]
    repo.ok("purge", secret, "--yes")
    assert "ibar" not in "".join(log_files(repo).values())


@pytest.fixture
def on_day(monkeypatch):
    def set_day(day):
        monkeypatch.setattr(times, "now", lambda: datetime(2020, 1, day, tzinfo=UTC))

    set_day(1)
    return set_day


def remember(repo, name):
    """Two of these are so alike that git takes one for a renamed other."""
    return repo.new("remember", f"{name:5} {WORDS * 20}")


def remembered(repo):
    return sorted(text.split()[0] for text in repo.texts("list"))


def conflict(repo, left, right, kind, how="merge"):
    """Do one piece of work on each of two branches, and combine them until git stops."""
    repo.commit()
    for branch, work in (("left", left), ("right", right)):
        repo.git("switch", "--create", branch, "main")
        work()
        repo.commit()
    assert f"CONFLICT ({kind})" in repo.git(how, "left", check=False)


def mend(repo, how="merge"):
    found = repo.json("doctor")
    assert {(one["check"], one["mended"]) for one in found} == {("conflict", True)}
    repo.git("-c", "core.editor=true", how, "--continue")
    assert repo.git("status", "--porcelain") == ""
    assert repo.ok("doctor").out == "All is well.\n"


def files_of(repo, *branches):
    """Each log file that one of the branches has, with its blob."""
    rows = (repo.git("ls-tree", "-r", branch, ".curator/log").splitlines() for branch in branches)
    return {row for tree in rows for row in tree}


def revert_and_remember(repo, name):
    def work():
        repo.git("rm", "--quiet", "-r", ".curator/log")
        if name:
            remember(repo, name)

    return work


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_files_that_git_mixed_are_parted_again(repo, on_day, how, style):
    repo.git("config", "merge.conflictStyle", style)
    remember(repo, "Base")
    left, right = revert_and_remember(repo, "Left"), revert_and_remember(repo, "Right")
    conflict(repo, left, right, "rename/rename", how)
    both = files_of(repo, "left", "right")
    assert remembered(repo) == ["Left", "Right"]
    assert "curator doctor" in repo.ok("list").err
    mend(repo, how)
    assert files_of(repo, "HEAD") == both


def test_markers_that_were_committed_are_removed(repo, on_day):
    remember(repo, "Base")
    left, right = revert_and_remember(repo, "Left"), revert_and_remember(repo, "Right")
    conflict(repo, left, right, "rename/rename")
    repo.commit()
    assert "<<<<<<<" in "".join(log_files(repo).values())
    assert "Fixed" in repo.ok("doctor").out
    repo.commit()
    assert files_of(repo, "HEAD") == files_of(repo, "left", "HEAD~2")


@pytest.mark.parametrize("deleted_by_hand", [False, True])
def test_a_file_that_git_takes_for_a_deleted_one_is_kept(repo, on_day, deleted_by_hand):
    remember(repo, "Base")
    left, right = revert_and_remember(repo, "Left"), revert_and_remember(repo, None)
    conflict(repo, left, right, "rename/delete")
    for name in log_files(repo) if deleted_by_hand else ():
        (repo.root / name).unlink()
    mend(repo)
    assert remembered(repo) == ["Left"]


def test_both_branches_revert_a_compaction_and_one_compacts_again(repo):
    for n in range(8):
        repo.ok("learn", f"Rule {n}")
    repo.commit()
    repo.ok("compact")

    def revert():
        repo.git("revert", "--no-commit", "HEAD")

    def compact_again():
        revert()
        repo.ok("learn", "More")
        repo.ok("compact")

    conflict(repo, revert, compact_again, "rename/delete")
    mend(repo)
    assert len(repo.json("list")) == 9


def test_a_file_that_git_moved_to_another_day_goes_back(repo, on_day):
    def compact_and_write():
        on_day(2)
        repo.ok("compact")
        remember(repo, "Left")
        on_day(1)

    remember(repo, "Base")
    conflict(repo, compact_and_write, lambda: repo.ok("remember", "Right"), "file location")
    mend(repo)
    assert remembered(repo) == ["Base", "Left", "Right"]
    assert files_of(repo, "HEAD") == files_of(repo, "left", "HEAD~") - files_of(repo, "main")


@pytest.mark.parametrize(
    ("stored_as", "kind"), [("one change", "content"), ("a pack", "rename/rename")]
)
def test_two_purges_in_one_file_both_hold(repo, stored_as, kind):
    texts = ["Host zanzibar", "Host timbuktu", f"Kept {WORDS * 40}"]
    if stored_as == "a pack":
        for text in texts:
            repo.ok("remember", text)
        repo.ok("compact")
    else:
        repo.load(*({"lane": "fact", "text": text} for text in texts))
    one, other = repo.id_of("zanzibar"), repo.id_of("timbuktu")
    purges = [lambda entry=entry: repo.ok("purge", entry, "--yes") for entry in (one, other)]
    conflict(repo, *purges, kind)
    mend(repo)
    assert remembered(repo) == ["Kept"]
    assert not re.search("zanzibar|timbuktu", "".join(log_files(repo).values()))


def test_a_purge_holds_against_a_branch_that_packed_the_text(repo):
    secret = repo.new("remember", "Host zanzibar")
    repo.ok("remember", "Kept")
    purge, compact = lambda: repo.ok("purge", secret, "--yes"), lambda: repo.ok("compact")
    conflict(repo, purge, compact, "modify/delete")
    repo.ok("doctor")
    assert repo.git("ls-files", "--unmerged") == ""
    assert (remembered(repo), "zanzibar" in "".join(log_files(repo).values())) == (["Kept"], False)


def test_a_change_that_both_sides_edited_by_hand_is_left_to_a_person(repo):
    repo.ok("remember", "Base")
    (name,) = log_files(repo)
    edits = [lambda new=new: repo.replace(name, "Base", new) for new in ("Left", "Right")]
    conflict(repo, *edits, "content")
    before = log_files(repo)
    result = repo.run("doctor")
    assert (result.code, "differently" in result.out, log_files(repo)) == (1, True, before)
    repo.git("checkout", "--theirs", name)
    repo.git("add", name)
    assert (repo.ok("doctor").out, remembered(repo)) == ("All is well.\n", ["Left"])


def test_markers_with_crlf_and_a_conflict_inside_a_conflict_are_read(repo):
    for name in ("One", "Two", "Three"):
        repo.ok("remember", name)
    repo.ok("compact")
    ((name, text),) = log_files(repo).items()
    one, two, three = text.splitlines()
    lines = ["<<<<<<< a", "<<<<<<<< b", one, "========", two, ">>>>>>>> c", "=======", three]
    repo.write(name, "\r\n".join([*lines, ">>>>>>> d"]))
    repo.ok("doctor")
    assert (repo.ok("list").err, remembered(repo)) == ("", ["One", "Three", "Two"])
