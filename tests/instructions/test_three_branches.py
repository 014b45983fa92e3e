"""Three clones do anything to one document, and merge in any order.

The model knows only what was done: under which heading each rule was put, and what was typed. It
reads the files with a regular expression. `CURATOR_SEEDS=0:1000` runs that range of seeds.
"""

import itertools
import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field

import pytest

from curator_tui import Curator, CuratorError

ASKED = os.environ.get("CURATOR_SEEDS")
# Each of the usual ones has found a fault.
SEEDS = range(*map(int, ASKED.split(":"))) if ASKED else (68, 78, 91, 123, 468, 628, 891, 941)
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
    file: str


@dataclass
class Clone:
    repo: object
    curator: Curator
    placed: set = field(default_factory=set)
    """Each time that a rule was put somewhere: (number, rule, title)."""
    overruled: set = field(default_factory=set)
    """The numbers of placements that a later one replaced, and of edits that have a verdict."""
    typed: set = field(default_factory=set)
    acts: set = field(default_factory=set)
    """All that was done to a rule: (number, rule, the acts known at that time)."""
    last: object = None
    """How to undo its last action, in the store and in the model."""

    @property
    def waiting(self):
        return sorted((e for e in self.typed if e.number not in self.overruled), key=str)

    def is_contested(self, rule):
        """Whether branches acted on a hand-edited rule without knowing of each other."""
        acts = [(number, known) for number, about, known in self.acts if about == rule]
        pairs = itertools.combinations(sorted(acts), 2)
        return any(earlier not in known for (earlier, _), (_, known) in pairs)

    def lines(self):
        """Each rule in the files: (file, title, tag, line)."""
        documents = sorted(self.repo.root.glob("docs/agents/*.md"))
        for name in ("AGENTS.md", *(f"docs/agents/{path.name}" for path in documents)):
            title = None
            for line in self.repo.read(name).split("\n"):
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

    def act_on(self, clone, tag):
        known = frozenset(number for number, _, _ in clone.acts)
        clone.acts.add((next(self.numbers), self.rule_of[tag], known))
        return tag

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
        (file, title, _, _), tag = self.pick(clone), self.act_on(clone, self.pick(clone)[2])
        before = self.titles(clone, tag)
        receipt = clone.curator.files.place(clone.entries("active")[tag], where=f"{file}#{title}")
        self.put(clone, tag, title)
        return receipt, lambda: self.put(clone, tag, *before)

    def supersede(self, clone):
        tag = self.act_on(clone, self.pick(clone)[2])
        return clone.curator.supersede(clone.entries("active")[tag], self.words(tag)[1]), None

    def deprecate(self, clone):
        tag = self.act_on(clone, self.pick(clone)[2])
        return clone.curator.deprecate(clone.entries("active")[tag]), None

    def restore(self, clone):
        retired = clone.entries("deprecated")
        busy = {self.rule_of[e.tag] for e in clone.waiting if e.tag}
        tags = sorted(tag for tag in retired if self.rule_of[tag] not in busy)
        return tags and (
            clone.curator.approve(retired[self.act_on(clone, self.random.choice(tags))]),
            None,
        )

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
        clone.typed.add(edit := Typed(next(self.numbers), kind, tag, new, title, file))
        self.act_on(clone, tag or new)
        print("   ", edit)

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
        # What is left are conflicts, in which the first wording, or the one in force, is chosen.
        while items := clone.items():
            (clone.curator.reject if items[0].rival else clone.curator.approve)(items[0])
        self.decide(clone)

    def reject(self, clone):
        self.render(clone)
        clone.curator.reject(*clone.items())
        self.decide(clone)

    def decide(self, clone):
        for edit in clone.waiting:
            self.act_on(clone, edit.tag or edit.new)
            clone.overruled.add(edit.number)

    def merge(self, clone):
        other = self.random.choice([one for one in self.clones if one is not clone])
        for one in (clone, other):
            one.repo.commit()
        pull = ("pull", "--no-rebase", "--no-edit", other.repo.root, "main")
        clone.repo.git(*pull, check=False)
        clone.placed |= other.placed
        clone.overruled |= other.overruled
        clone.typed |= other.typed
        clone.acts |= other.acts
        print("    from", other.repo.root.name)
        self.render(clone)
        clone.repo.commit()

    def render(self, clone):
        held = clone.curator.render().held
        assert all("hand edit" in why or "conflict" in why for why in held.values()), held
        lines, live, items = list(clone.lines()), clone.entries("active"), clone.items()
        asked = {tag for item in items for tag in re.findall(r"t\d+x", item.text)}
        standing, edits, unsure = defaultdict(list), defaultdict(list), defaultdict(set)
        for _, title, tag, _ in lines:
            standing[tag].append(title)
        for edit in sorted(clone.typed, key=str):
            rule = self.rule_of[edit.tag or edit.new]
            edits[rule] += [edit] if edit in clone.waiting else []
            # Such a rule may be asked about again, and stand where either branch had it.
            if clone.is_contested(rule):
                unsure[rule] |= {edit.title, *(t for _, r, t in clone.placed if r == rule)}
        in_question = {self.rule_of[tag] for tag in asked}

        for tag in live.keys() | standing.keys():
            rule, titles = self.rule_of[tag], standing[tag]
            is_open = edits[rule] or (unsure[rule] and rule in in_question)
            assert len(titles) == (tag in live) or is_open, f"{tag} stands under {titles}"
            allowed = self.titles(clone, tag) | {edit.title for edit in edits[rule]} | unsure[rule]
            assert set(titles) <= allowed, f"{tag} is under {titles}, not {allowed}"
        for edit in clone.waiting:
            rule, lost = self.rule_of[edit.tag or edit.new], f"{edit} is lost"
            now = [tag for tag in live if self.rule_of[tag] == rule]
            if edit.new:
                assert (len(standing[edit.new]), edit.new in asked) == (1, True), lost
                assert edit.kind != "add" or standing[edit.new] == [edit.title], lost
            elif now and not unsure[rule]:
                # Lines that were moved together are one item, which names only the first.
                is_asked = rule in in_question or any(" more " in item.text for item in items)
                # Another branch may have extracted the rule, to a file that nobody has edited.
                there = [one[1] for one in lines if (one[0], one[2]) == (edit.file, now[0])]
                assert is_asked and (edit.title in there) == (edit.kind == "move"), lost
        for item in items:
            about = [self.rule_of[tag] for tag in re.findall(r"t\d+x", item.text)]
            about = about[:1] if item.edit_kind == "move" else about
            is_typed = item.edit_kind == "commit" and any(edits[r] or unsure[r] for r in about)
            is_typed = is_typed or (about and all(edits[r] or unsure[r] for r in about))
            assert is_typed, f"“{item.text}” is invented"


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
