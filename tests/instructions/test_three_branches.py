"""Three clones do anything to one document, and merge in any order.

The model knows only what was done: under which heading each rule was put, and what was typed. It
reads the files with a regular expression. `CURATOR_SEEDS=0:1000` runs that range of seeds.
"""

import itertools
import os
import random
import re
from dataclasses import dataclass, field

import pytest

from curator_tui import Curator, CuratorError

SEEDS = range(*map(int, os.environ.get("CURATOR_SEEDS", "0:6").split(":")))
TITLES = ("Always", "Never", "Style", "Data")
SYLLABLES = ("am", "ber", "ce", "dar", "fjo", "gro", "hin", "jet", "kel", "lo", "mu", "nox", "pi")


@dataclass(frozen=True)
class Typed:
    """A hand edit. `tag` is the line that it is about, and `new` the tag of the words typed."""

    number: int
    kind: str
    tag: str | None
    new: str | None
    title: str


@dataclass
class Clone:
    repo: object
    curator: Curator
    placed: set = field(default_factory=set)
    """Each time that a rule was put somewhere: (number, rule, title)."""
    overruled: set = field(default_factory=set)
    """The numbers of placements that a later one replaced, and of edits that have a verdict."""
    typed: set = field(default_factory=set)
    last: object = None
    """How to undo its last action, in the store and in the model."""

    @property
    def waiting(self):
        return sorted((e for e in self.typed if e.number not in self.overruled), key=str)

    def lines(self):
        """Each rule in the files: (file, title, tag, line)."""
        for name, data in sorted(self.repo.files().items()):
            title = None
            for line in data.decode().split("\n"):
                assert not line.startswith(("<<<<<<<", "=======")), f"{name} is in conflict"
                title = line.lstrip("# ") if line.startswith("#") else title
                if tag := re.match(r"- (t\d+x)", line):
                    yield name, title, tag[1], line

    def entries(self, status):
        rows = self.curator.table("rule").all() + self.curator.table("anti-pattern").all()
        found = (r for r in rows if r["status"] == status and not r.get("removes"))
        return {tag[0]: r["id"] for r in found if (tag := re.match(r"t\d+x", r["text"]))}

    def items(self):
        return [item.entry for item in self.curator.inbox(checks=False) if item.entry.edited_file]


class World:
    def __init__(self, repo, seed):
        self.random, self.numbers = random.Random(seed), itertools.count(1)
        self.rule_of = {}
        """By tag, the first tag of its line of successors."""
        first = Clone(repo, Curator.open(repo.root))
        repo.write("AGENTS.md", "# Guide\n" + "".join(self.section(first, t) for t in TITLES))
        first.curator.files.bootstrap()
        repo.replace(".curator/config.toml", '["claude", "codex", "gemini"]', '["codex"]')
        repo.commit()
        others = (repo.clone(repo.root.with_name(name)) for name in "bc")
        self.clones = [first, *(Clone(r, Curator.open(r.root), set(first.placed)) for r in others)]

    def words(self, like=None):
        tag = f"t{next(self.numbers)}x"
        self.rule_of[tag] = self.rule_of[like] if like else tag
        words = ("".join(self.random.choices(SYLLABLES, k=3)) for _ in range(4))
        return tag, f"{tag} {' '.join(words)}"

    def section(self, clone, title):
        rules = [self.words() for _ in range(3)]
        for tag, _ in rules:
            self.put(clone, tag, title)
        return f"\n## {title}\n\n" + "".join(f"- {text}\n" for _, text in rules)

    def titles(self, clone, tag):
        """Where the rule may stand: in several places only if branches have disagreed."""
        own = (p for p in clone.placed if p[1] == self.rule_of[tag])
        return {title for number, _, title in own if number not in clone.overruled}

    def put(self, clone, tag, *titles):
        clone.overruled |= {number for number, rule, _ in clone.placed if rule == self.rule_of[tag]}
        clone.placed |= {(next(self.numbers), self.rule_of[tag], title) for title in titles}

    def free_lines(self, clone, file=None):
        """Lines of live rules that no waiting edit is about."""
        busy = {self.rule_of[tag] for e in clone.waiting for tag in (e.tag, e.new) if tag}
        live = clone.entries("active")
        lines = (one for one in clone.lines() if one[2] in live and file in (None, one[0]))
        return [one for one in lines if self.rule_of[one[2]] not in busy]

    def pick(self, clone, file=None):
        if not (lines := self.free_lines(clone, file)):
            raise CuratorError("There is nothing to pick.")
        return self.random.choice(lines)

    # In the store

    def adopt(self, clone):
        self.render(clone)
        added = self.section(clone, f"Part {next(self.numbers)}")
        clone.repo.write("AGENTS.md", clone.repo.read("AGENTS.md") + added)
        clone.curator.files.bootstrap("AGENTS.md")

    def learn(self, clone):
        (file, title, _, _), (tag, text) = self.pick(clone), self.words()
        entry = clone.curator.write("rule", text, approve=True, place=f"{file}#{title}")
        self.put(clone, tag, title)
        return entry.created_in, None

    def place(self, clone):
        (file, title, _, _), tag = self.pick(clone), self.pick(clone)[2]
        before = self.titles(clone, tag)
        receipt = clone.curator.files.place(clone.entries("active")[tag], where=f"{file}#{title}")
        self.put(clone, tag, title)
        return receipt, lambda: self.put(clone, tag, *before)

    def supersede(self, clone):
        tag = self.pick(clone)[2]
        return clone.curator.supersede(clone.entries("active")[tag], self.words(tag)[1]), None

    def deprecate(self, clone):
        return clone.curator.deprecate(clone.entries("active")[self.pick(clone)[2]]), None

    def restore(self, clone):
        retired = clone.entries("deprecated")
        busy = {self.rule_of[e.tag] for e in clone.waiting if e.tag}
        tags = sorted(tag for tag in retired if self.rule_of[tag] not in busy)
        return tags and (clone.curator.approve(retired[self.random.choice(tags)]), None)

    def move(self, clone):
        section = clone.curator.files.section("AGENTS.md", self.pick(clone, "AGENTS.md")[1])
        return clone.curator.files.shift_section(section, self.random.choice((-1, 1))).receipt, None

    def extract(self, clone):
        files = clone.curator.files
        planned = files.extract("AGENTS.md", self.pick(clone, "AGENTS.md")[1], dry_run=True)
        return files.apply_extraction(planned), None

    def undo(self, clone):
        if clone.last:
            change, in_model = clone.last
            clone.curator.undo(change)
            (in_model or str)()

    # By hand

    def type(self, clone, kind):
        self.render(clone)
        file, title, tag, line = self.pick(clone)
        new = None
        if kind == "add":
            new, text = self.words()
            tag = None
            clone.repo.replace(file, f"{line}\n", f"{line}\n- {text}\n")
            self.put(clone, new, title)
        elif kind == "reword":
            new = self.words(tag)[0]
            clone.repo.replace(file, line, line.replace(tag, new))
        else:
            _, other, _, below = self.pick(clone, file)
            if kind == "move" and other == title:
                return
            clone.repo.replace(file, f"{line}\n", "")
            if kind == "move":
                clone.repo.replace(file, f"{below}\n", f"{below}\n{line}\n")
                title = other
        clone.typed.add(Typed(next(self.numbers), kind, tag, new, title))

    def add_by_hand(self, clone):
        self.type(clone, "add")

    def reword_by_hand(self, clone):
        self.type(clone, "reword")

    def delete_by_hand(self, clone):
        self.type(clone, "delete")

    def move_by_hand(self, clone):
        self.type(clone, "move")

    def accept(self, clone):
        self.render(clone)
        for edit in (edit for edit in clone.waiting if edit.kind == "move"):
            standing = (
                t for _, t, tag, _ in clone.lines() if self.rule_of[tag] == self.rule_of[edit.tag]
            )
            self.put(clone, edit.tag, *{*standing} or {edit.title, *self.titles(clone, edit.tag)})
        clone.curator.files.accept_edits()
        # What is left are conflicts, in which the first wording is chosen.
        while items := clone.items():
            clone.curator.approve(items[0])
        clone.overruled |= {edit.number for edit in clone.typed}

    def reject(self, clone):
        self.render(clone)
        clone.curator.reject(*clone.items())
        clone.overruled |= {edit.number for edit in clone.typed}

    def merge(self, clone):
        other = self.random.choice([one for one in self.clones if one is not clone])
        for one in (clone, other):
            one.repo.commit()
        pull = ("pull", "--no-rebase", "--no-edit", other.repo.root, "main")
        clone.repo.git(*pull, check=False)
        clone.placed |= other.placed
        clone.overruled |= other.overruled
        clone.typed |= other.typed
        self.render(clone)
        clone.repo.commit()

    def render(self, clone):
        held = clone.curator.render().held
        assert all("hand edit" in why or "conflict" in why for why in held.values()), held
        lines, live, items = list(clone.lines()), clone.entries("active"), clone.items()
        asked = " ".join(f"{item.text} {item.supersedes}" for item in items)
        standing = {}
        for _, title, tag, _ in lines:
            standing.setdefault(tag, []).append(title)
        edits = {}
        for edit in clone.waiting:
            edits.setdefault(self.rule_of[edit.tag or edit.new], []).append(edit)

        for tag in live:
            own = edits.get(self.rule_of[tag], [])
            titles = standing.get(tag, [])
            assert len(titles) == 1 or own, f"{tag} stands under {titles}"
            allowed = self.titles(clone, tag) | {edit.title for edit in own}
            assert set(titles) <= allowed, f"{tag} is under {titles}, not {allowed}"
        for tag in standing.keys() - live.keys():
            assert edits.get(self.rule_of[tag]), f"{tag} is rendered, but not live"

        for edit in clone.waiting:
            lost = f"{edit} is lost"
            rule = self.rule_of[edit.tag or edit.new]
            now = [tag for tag in live if self.rule_of[tag] == rule]
            if edit.new:
                assert len(standing.get(edit.new, [])) == 1, lost
                assert edit.new in asked, lost
                assert edit.kind != "add" or standing[edit.new] == [edit.title], lost
            elif now and len(edits[rule]) == 1:
                is_done = edit.kind == "move" and standing.get(now[0]) == [edit.title]
                is_asked = any(self.rule_of[tag] == rule for tag in re.findall(r"t\d+x", asked))
                assert is_done or is_asked or " more " in asked, lost
        for item in items:
            about = {self.rule_of[tag] for tag in re.findall(r"t\d+x", item.text)}
            assert about and about <= edits.keys(), f"“{item.text}” is invented"


STEPS = (
    *("adopt", "learn", "place", "supersede", "deprecate", "restore", "move", "extract", "undo"),
    *("add_by_hand", "reword_by_hand", "delete_by_hand", "move_by_hand", "accept", "reject"),
    *("render", "render", "merge", "merge", "merge", "merge"),
)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_rule_stands_once_under_its_heading_and_hand_edits_are_exact(repo, seed, monkeypatch):
    monkeypatch.setattr(os, "urandom", random.Random(seed).randbytes)
    world = World(repo, seed)
    for step in world.random.choices(STEPS, k=18):
        clone = world.random.choice(world.clones)
        print(clone.repo.root.name, step)
        try:
            done = getattr(world, step)(clone)
        except CuratorError as error:
            # An action may not apply, as when the last section is to move down. A render must.
            assert step not in ("render", "merge", "accept", "reject")
            print("   ", done := error)
        if step != "render":
            clone.last = done if isinstance(done, tuple) else None
        if isinstance(done, tuple) and world.random.random() < 0.8:
            world.render(clone)
    first, second, third = world.clones
    for clone in (first, second, first, third):
        world.merge(clone)
    world.accept(third)
    world.render(third)
    assert third.curator.render(dry_run=True)[:2] == ({}, {})
