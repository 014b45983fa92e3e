"""One source and three followers, each with two branches, all changing the same rules at random.

`CURATOR_SEEDS=0:200` runs more seeds.
"""

import copy
import itertools
import os
import random
import re
from dataclasses import dataclass, field

import pytest
from tinydb import Query

from curator_tui import Curator
from curator_tui.errors import CuratorError
from curator_tui.model.names import STATUSES
from curator_tui.store import change, draft, store
from tests.support import Repo

START, _, STOP = os.environ.get("CURATOR_SEEDS", "0:2").rpartition(":")
SEEDS = range(int(START or 0), int(STOP))
STEPS = 90


def number(entry):
    """Each rule keeps its number through all of its wordings."""
    return int(re.match(r"Rule (\d+)", entry.text)[1])


def meaning(entry):
    return entry.text, entry.paths


def rules(curator, *statuses):
    found = curator.entries(Query().status.one_of(statuses or STATUSES), ["rule"])
    return sorted(found, key=lambda entry: (meaning(entry), entry.id))


class Source:
    def __init__(self, root, rng):
        self.repo, self.rng = Repo.init(root), rng
        self.curator = Curator.open(root, actor="Ann")
        self.versions = {}
        """By rule, how often it has changed."""
        self.words = itertools.count()
        for _ in range(3):
            self.change("add")

    def change(self, what=None):
        curator, rng = self.curator, self.rng
        what = what or rng.choice(["add", "supersede", "edit", "path", "retire", "restore"])
        among = rules(curator, "deprecated" if what == "restore" else "active")
        if what == "add" or not among:
            rule = curator.write("rule", f"Rule {len(self.versions)} says w0", approve=True)
        else:
            rule = rng.choice(among)
            # With few wordings, earlier ones come back.
            text = f"Rule {number(rule)} says w{rng.randrange(4)}"
            {
                "supersede": lambda: curator.supersede(rule, text),
                "edit": lambda: curator.edit(rule, text=text),
                "path": lambda: curator.edit(rule, paths=rng.choice([[], ["src/**"]])),
                "retire": lambda: curator.deprecate(rule),
                "restore": lambda: curator.approve(rule),
            }[what]()
        self.versions[number(rule)] = self.versions.get(number(rule), 0) + 1
        self.repo.commit()


@dataclass
class Branch:
    """What the person has done on a branch, and what they were shown."""

    approved: set = field(default_factory=set)
    decided: set = field(default_factory=set)
    """The ids of the entries that have a verdict."""
    offers: set = field(default_factory=set)
    changed_here: set = field(default_factory=set)
    """The rules that are meant to differ from the source's."""
    unmerged: set = field(default_factory=set)
    """The rules with a verdict that the other branch has yet to see."""


class Follower:
    def __init__(self, root, source, rng):
        self.repo, self.source, self.rng = Repo.init(root), source, rng
        self.curator = Curator.open(root, actor="Bob")
        self.curator.sources.follow(source.repo.root)
        self.repo.commit()
        self.repo.git("branch", "side")
        self.name, self.branches = "main", {"main": Branch(), "side": Branch()}

    @property
    def branch(self):
        return self.branches[self.name]

    def waiting(self):
        """What the source offers. Two branches' opposed verdicts are another matter."""
        ids = {item.entry.id for item in self.curator.inbox(checks=False)}
        found = [e for e in rules(self.curator, "proposed") if e.id in ids]
        return [entry for entry in found if entry.id not in self.branch.decided]

    def verdicts(self, ids):
        found = (entry for entry in rules(self.curator) if entry.id in ids)
        return {entry.id: (number(entry), entry.status, meaning(entry)) for entry in found}

    def rendered(self):
        diffs = self.curator.render(dry_run=True).diffs
        return set(re.findall(r"(?m)^\+- .*?(Rule \d+ says \w+)", "\n".join(diffs.values())))

    def check_rendered(self):
        rendered = self.rendered()
        assert rendered == {entry.text for entry in rules(self.curator, "active")}
        assert {meaning(entry) for entry in rules(self.curator, "active")} <= self.branch.approved

    def follow(self):
        branch, known = self.branch, {entry.id for entry in rules(self.curator)}
        before = self.verdicts(branch.decided), rules(self.curator, "active")
        rejected = {meaning(e) for e in rules(self.curator, "rejected") if not e.removes}
        (result,) = self.curator.sources.follow()
        assert not (result.error or result.report.problems)
        assert (self.verdicts(branch.decided), rules(self.curator, "active")) == before
        waiting = self.waiting()
        for entry in (entry for entry in waiting if entry.id not in known):
            offer = (number(entry), self.source.versions[number(entry)], entry.removes)
            assert offer not in branch.offers and (entry.removes or meaning(entry) not in rejected)
            branch.offers.add(offer)
        assert len(waiting) == len({(number(entry), entry.removes) for entry in waiting})
        assert self.curator.sources.follow()[0].report.change is None

    def decide(self, what, entry):
        curator, branch, rule = self.curator, self.branch, number(entry)
        words = f"Rule {rule} says ours{next(self.source.words)}"
        try:
            receipt = {
                "approve": lambda: curator.approve(entry),
                "reject": lambda: curator.reject(entry),
                "deprecate": lambda: curator.deprecate(entry),
                "supersede": lambda: curator.supersede(entry, words),
                "edit": lambda: curator.edit(entry, text=words),
                "narrow": lambda: curator.edit(entry, paths=["src/api/**"]),
            }[what]()
        except CuratorError as error:
            # It was offered in place of an entry that has been replaced here since.
            assert entry.rival, error
            return
        touched = {entry.id, receipt.entry.id}
        if what == "approve":
            touched |= {entry.removes or entry.supersedes} - {None}
        else:
            branch.changed_here.add(rule)
        branch.decided |= touched
        branch.unmerged.add(rule)
        branch.approved |= {meaning(receipt.entry)} if receipt.entry.is_active else set()

    def review(self):
        for entry in self.waiting():
            if verdict := self.rng.choice(["approve", "approve", "approve", "reject", None]):
                self.decide(verdict, self.curator.get(entry.id))

    def override(self):
        if active := rules(self.curator, "active"):
            what = self.rng.choice(["deprecate", "supersede", "edit", "narrow"])
            self.decide(what, self.rng.choice(active))

    def switch(self):
        self.repo.commit()
        self.name = "side" if self.name == "main" else "main"
        self.repo.git("switch", "--quiet", self.name)

    def merge(self):
        other_name, other = self.name, self.branch
        theirs = self.verdicts(other.decided)
        self.switch()
        own, ours = self.branch, self.verdicts(self.branch.decided)
        self.repo.git("merge", "--no-edit", other_name)
        self.repo.git("branch", "--force", other_name)
        # Where both branches gave a verdict on one rule, the inbox asks which is to hold.
        disputed = own.unmerged & other.unmerged
        expected = {key: v for key, v in ours.items() if v[0] not in other.unmerged}
        expected |= {key: v for key, v in theirs.items() if v[0] not in own.unmerged}
        assert self.verdicts(expected) == expected
        for name in ("approved", "decided", "offers", "changed_here"):
            setattr(own, name, getattr(own, name) | getattr(other, name))
        own.changed_here |= disputed
        # One branch may have reworded what the other narrowed.
        own.approved |= {
            (text, paths)
            for text, _ in own.approved
            for _, paths in own.approved
            if int(text.split()[1]) in disputed
        }
        own.unmerged = set()
        self.branches[other_name] = copy.deepcopy(own)

    def catch_up(self):
        """Approving all that is offered must end in the source's own rules."""
        self.merge()
        self.follow()
        for entry in self.waiting():
            self.decide("approve", self.curator.get(entry.id))
        self.follow()
        assert self.waiting() == []
        ours, theirs = (
            [meaning(e) for e in rules(c, "active") if number(e) not in self.branch.changed_here]
            for c in (self.curator, self.source.curator)
        )
        assert ours == theirs


@pytest.mark.parametrize("seed", SEEDS)
def test_only_a_local_verdict_takes_effect_and_it_lasts(tmp_path, monkeypatch, seed):
    rng, ids = random.Random(seed), random.Random(seed)
    for module in (change, draft, store):
        monkeypatch.setattr(module, "new_id", lambda: f"{ids.getrandbits(64):016x}")
    source = Source(tmp_path / "source", rng)
    followers = [Follower(tmp_path / name, source, rng) for name in ("api", "web", "app")]
    steps = ["follow", "review"] * 4 + ["switch"] * 3 + ["override", "merge"]
    for _ in range(STEPS):
        if rng.random() < 0.25:
            source.change()
        else:
            follower = rng.choice(followers)
            getattr(follower, rng.choice(steps))()
            follower.check_rendered()
    for follower in followers:
        follower.catch_up()
        follower.check_rendered()
        follower.curator.close()
    source.curator.close()
