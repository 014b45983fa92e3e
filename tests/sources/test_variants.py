"""The same files, saved another way, give the same entries; broken ones give a message."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sources.support import EXAMPLES, issue, jsonl
from tests.support import Repo

OWN = jsonl({"lane": "rule", "text": "Café\nrule", "created": "2026-01-05T10:00:00Z"})
CONTEXT = {"a-1": {"notes": [{"date": "2026-01-05 10:00", "text": "Hi"}], "tags": ["x"]}}
SAMPLES = {
    "own.jsonl": OWN,
    "db.json": json.dumps({"rule": {"1": json.loads(OWN)}}),
    "context.json": json.dumps(CONTEXT),
    "old.jsonl": jsonl({"issue": "a-1", "success": True, "closed": "2026-01-05T10:00:00Z"}),
    "memory/a.md": "---\ntype: feedback\nmodified: 2026-01-05T10:00:00Z\n---\nUse pnpm.\n",
    **{
        path.relative_to(EXAMPLES).as_posix(): path.read_text(encoding="utf-8")
        for pattern in (
            *("beads/*-export.jsonl", "beads/*0-comments.json", "alma/[hop]*", "**/obs_dawn*"),
            *("**/9b2e*", "**/blackbox-[npt]*", "**/packet-*", "**/fare-changes.md"),
        )
        for path in sorted(EXAMPLES.glob(pattern))
    },
}
TIME = r"(\d{4})-(\d\d)-(\d\d)T([\d:.]+)(?:Z|\+00:00)"
VARIANTS = {
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: "\n" + text.replace("}\n", "}\n \n") + "\n\n",
    "dates": lambda text: re.sub(TIME, r"\1/\2/\3 \4 +0000", text),
    "key case": lambda text: re.sub(
        r'(?<!\\)"(id|lane|text|created_at|comments|content)":', lambda m: m[0].upper(), text
    ),
}
OPTIONS = ("--yes", "--project", "ferrybook")


@pytest.mark.parametrize("name", SAMPLES)
def test_variants_give_the_same_ids_and_wording(repo, name):
    added = repo.json("import", repo.write(name, SAMPLES[name]), *OPTIONS)["added"]
    assert added
    for variant, rewrite in VARIANTS.items():
        report = repo.json("import", repo.write(name, rewrite(SAMPLES[name])), *OPTIONS)
        assert (variant, report["known"], report["change"]) == (variant, added, None)


def test_an_ambiguous_date_is_named(repo):
    message = repo.refused("import", repo.write("a.jsonl", jsonl(issue("Hi", at="01/02/2026"))))
    assert "line 1, comment 1: '01/02/2026' is not a time" in message


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)
SCALAR = r'(?<=": )(?:"(?:[^"\\]|\\.)*"|[\w.]+|\[\])|(?<=":)"[^"\\]*"|(?<=\w: )\S.*|(?<= = ).*'


@settings(max_examples=12)
@given(st.data())
def test_no_damage_ends_in_a_traceback_or_a_damaged_store(data):
    folder = Path(tempfile.mkdtemp())
    try:
        (folder / ".git").mkdir()
        repo = Repo(folder)
        for name, text in SAMPLES.items():
            start, end = data.draw(st.sampled_from([m.span() for m in re.finditer(SCALAR, text)]))
            junk = data.draw(VALUES.map(json.dumps) | st.text('{}[]",:\\\n*&\0', max_size=3))
            repo.write(f"in/{name}", text[:start] + junk + text[end:])
        result = repo.run("import", folder / "in", *OPTIONS)
        assert result.code == 0 or "curator: " in result.err
        shutil.rmtree(folder / ".curator/cache")
        assert repo.ok("list", "--all").err == ""
    finally:
        shutil.rmtree(folder)


def test_an_accent_that_is_saved_as_its_own_character_is_no_new_wording(repo):
    for word in ("Caf\u00e9", "Cafe\u0301"):
        memory = repo.write("../memory/menu.md", f"---\ntype: project\n---\n{word} opens at six")
        report = repo.json("import", memory, "--yes")
    assert (report["known"], len(repo.json("list", "--all"))) == (1, 1)
