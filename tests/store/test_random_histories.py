"""The store against a simple model, and change files of any shape."""

import copy
import json
import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from curator_tui.model.lanes import FIELDS, LANES
from tests.support import Repo

LIVE = ("proposed", "active")
PICK = st.integers(0, 50)


class StoreMachine(RuleBasedStateMachine):
    """The model is a dict of entries, and a stack of earlier dicts for undo."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.repo = Repo(self.folder)
        (self.folder / ".curator").mkdir()
        self.entries, self.earlier, self.count = {}, [], 0

    def teardown(self):
        shutil.rmtree(self.folder)

    def words(self):
        self.count += 1
        return f"Text {self.count}"

    def pick(self, number):
        return list(self.entries)[number % len(self.entries)]

    def act(self, command, allowed, changes):
        """`changes` gives, from the command's output, the fields to set by entry."""
        result = self.repo.run(*command, "--json")
        assert (result.code == 0) == allowed, result.err
        before = copy.deepcopy(self.entries)
        for entry_id, fields in changes(result.json).items() if allowed else ():
            self.entries.setdefault(entry_id, {"superseded_by": None}).update(fields)
        if self.entries != before:
            self.earlier.append(before)

    @rule(approve=st.booleans())
    def write(self, approve):
        fields = {"text": self.words(), "status": "active" if approve else "proposed"}
        self.act(
            ["learn", fields["text"], *["--approve"] * approve], True, lambda e: {e["id"]: fields}
        )

    @precondition(lambda self: self.entries)
    @rule(number=PICK, verb=st.sampled_from(["approve", "reject", "deprecate"]))
    def decide(self, number, verb):
        entry_id = self.pick(number)
        now = self.entries[entry_id]["status"]
        after = {"approve": "active", "reject": "rejected", "deprecate": "deprecated"}[verb]
        allowed = now in (*LIVE, after) or (verb == "approve" and now != "superseded")
        self.act([verb, entry_id], allowed, lambda _: {entry_id: {"status": after}})

    @precondition(lambda self: self.entries)
    @rule(number=PICK)
    def edit(self, number):
        entry_id, text = self.pick(number), self.words()
        allowed = self.entries[entry_id]["status"] in LIVE
        self.act(["edit", entry_id, "--text", text], allowed, lambda _: {entry_id: {"text": text}})

    @precondition(lambda self: self.entries)
    @rule(number=PICK)
    def supersede(self, number):
        old, text = self.pick(number), self.words()
        self.act(
            ["supersede", old, text],
            self.entries[old]["status"] != "superseded",
            lambda new: {
                new["id"]: {"text": text, "status": "active"},
                old: {"status": "superseded", "superseded_by": new["id"]},
            },
        )

    @rule()
    def undo(self):
        assert (self.repo.run("undo").code == 0) == bool(self.earlier)
        self.entries = self.earlier.pop() if self.earlier else self.entries

    @rule(compact=st.booleans())
    def upkeep(self, compact):
        if compact:
            self.repo.ok("compact")
        shutil.rmtree(self.folder / ".curator/cache", ignore_errors=True)

    @invariant()
    def agrees(self):
        stored = (e for e in self.repo.json("list", "--all") if e["status"] != "withdrawn")
        keys = ("text", "status", "superseded_by")
        assert {e["id"]: {key: e[key] for key in keys} for e in stored} == self.entries


TestStoreMachine = StoreMachine.TestCase
TestStoreMachine.settings = settings(max_examples=15, stateful_step_count=20)

ODD = st.recursive(
    st.sampled_from([None, True, -1, 0.5, 10**30, "", "x", "aaaa0001", "2026-01-01", "AGENTS.md"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["path", "block", "source", "frame", "closed"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=120)
@given(
    st.sampled_from(list(LANES)),
    st.sampled_from(LIVE),
    st.sampled_from(["create", "set", "add"]),
    st.dictionaries(st.sampled_from([*FIELDS, "other"]), ODD, max_size=2),
    st.sampled_from(["learn", "render", "round", "bootstrap"]),
    st.dictionaries(st.sampled_from(["files", "tokens", "round", "skipped"]), ODD, max_size=1),
)
def test_no_change_file_ends_in_a_traceback(lane, status, part, fields, verb, details):
    edit = {"entry": "aaaa0001", "create": {"lane": lane, "status": status, "text": "Words"}}
    edit[part] = edit.get(part, {}) | fields
    change = {"id": "bbbb0001", "number": 1, "time": "2026-01-01T00:00:00Z", "actor": "x"}
    record = change | {"verb": verb, "details": details, "edits": [edit]}
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder)
        repo.write(".curator/log/2026/01-01/a.json", json.dumps(record))
        for command in ("inbox --all", "show aaaa0001", "log", "recall words", "stats", "render"):
            assert repo.run(*command.split()).code in (0, 1)
