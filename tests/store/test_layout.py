"""Git must never take one file of the log for a renamed other, however alike their content is."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_tui.store.change import Change
from curator_tui.store.layout import change_file, pack_file
from tests.store.seeding import fix_the_bytes
from tests.support import on_two_branches

WORDS = "the ferry leaves from the north pier unless the wind is strong "


def change(number, texts):
    edits = ({"entry": f"{n:016x}", "create": {"text": text}} for n, text in enumerate(texts))
    time = "2026-12-25T09:30:00.000Z"
    return Change(f"{number:016x}", 1, time, "Dev", "main", "import", edits=tuple(edits))


def renames(repo, deleted, added):
    """What git pairs up, with a margin: a merge asks for 50%."""
    for folder, files in (("old", deleted), ("new", added)):
        for number, data in enumerate(files):
            repo.write(f"{folder}/{folder}{number}", data)
    options = ("--no-index", "--name-status", "--find-renames=42%", "-l0")
    statuses = repo.git("diff", *options, "old", "new", check=False).splitlines()
    assert len(statuses) >= len(deleted)
    return [line for line in statuses if line.startswith("R")]


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["Sign every tag"],
        [WORDS * 5],
        [WORDS * 300],
        ["渡し船は北の桟橋から出ます。" * 100],
        [f"{n}: {WORDS * 2}" for n in range(40)],
        [WORDS * 2] * 400,
    ],
    ids=["no edit", "short", "long", "very long", "no spaces", "import", "repeats"],
)
def test_equal_content_makes_unlike_files(repo, texts):
    changes = [change(number, texts) for number in range(40)]
    deleted = [change_file(one) for one in changes[:20]]
    added = [change_file(one) for one in changes[20:]] + [pack_file([one]) for one in changes]
    assert renames(repo, deleted, added) == []


def test_a_large_import_of_short_texts_is_unlike_its_twin(repo):
    chance = random.Random(0)
    large = change(1, [chance.randbytes(20).hex() for _ in range(36_000)])
    assert renames(repo, [change_file(large)], [pack_file([large])]) == []


def test_files_that_would_fill_gits_hash_table_are_unlike_too(repo):
    chance = random.Random(0)
    large = change(1, [chance.randbytes(30_000).hex() for _ in range(120)])
    assert renames(repo, [change_file(large)], [pack_file([large])]) == []


@given(st.lists(st.text() | st.text('ab%c\\"\t\n\x1b😀é船', min_size=60), max_size=4))
def test_every_spelling_is_one_line_of_the_same_json(texts):
    one = change(1, texts)
    for data in (change_file(one), pack_file([one])):
        assert json.loads(data.decode()) == json.loads(json.dumps(one.to_record()))
        assert len(data.splitlines()) == 1


def test_the_longest_id_stays_whole_for_a_purge_to_find():
    for shift in range(64):
        one = change(shift, [])._replace(actor="a" * shift, edits=({"entry": "ab" * 32},))
        assert b"ab" * 32 in change_file(one)


@pytest.mark.parametrize("seed", [2, 4])
def test_both_branches_revert_a_packed_import_and_one_imports_it_again(repo, monkeypatch, seed):
    fix_the_bytes(monkeypatch, seed)

    def load():
        repo.load(*({"lane": "fact", "text": f"{n}: {WORDS * 2}"} for n in range(40)))
        repo.ok("compact")

    def revert():
        repo.git("revert", "--no-commit", "HEAD")

    def import_again_and_again():
        """Each try is another file for git to pair with the reverted one."""
        revert()
        kept = {}
        for _ in range(24):
            before = repo.snapshot()
            load()
            for name in repo.snapshot().keys() - before.keys():
                kept[name] = repo.read(name)
                (repo.root / name).unlink()
        for name, text in kept.items():
            repo.write(name, text)

    repo.ok("learn", "Base")
    repo.commit()
    repo.ok("compact")
    repo.commit()
    load()
    on_two_branches(repo, revert, import_again_and_again)
    assert len(repo.json("list")) == 41


def test_an_everyday_rule_can_be_found_with_grep(repo):
    rules = [
        f"Regenerate stub {n} after editing any file under api/, and never edit it by hand"
        for n in range(20)
    ]
    for rule in rules:
        repo.ok("learn", rule)
    log = b"".join(repo.snapshot().values()).decode()
    assert [rule for rule in rules if rule not in log] == []
