"""Whatever else happens to a file, no hand edit is lost and none is invented."""

import random
import re

import mdformat
import pytest

SECTIONS = ("Style", "Tests", "Releasing", "Data")
WORDS = (
    *("amber", "birch", "cedar", "delta", "ember", "fjord", "grove"),
    *("heron", "inlet", "jetty", "kelp", "lotus", "maple", "north"),
)


class Team:
    """Every bullet has a tag such as t7x, so the model knows what each file must say."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.count = repo, random.Random(seed), 0
        self.main = "CLAUDE.md"
        self.approved = set()
        self.typed = {}
        """By the tag of a waiting edit, the tag that it replaces."""
        self.deleted = set()
        self.moved = set()
        bullets = ("".join(f"* {self.approving()}\n" for _ in range(4)) for _ in SECTIONS)
        repo.write(self.main, "\n".join(map("## {}\n\n{}".format, SECTIONS, bullets)))
        repo.ok("bootstrap", "--yes")
        self.render()

    def sentence(self):
        self.count += 1
        return f"t{self.count}x " + " ".join(self.random.sample(WORDS, 4))

    def approving(self):
        self.approved.add((text := self.sentence()).split()[0])
        return text

    def tags(self):
        return [
            tag
            for data in self.repo.files().values()
            for tag in re.findall(r"t\d+x", data.decode())
        ]

    def id_of(self, tag):
        return next(e["id"] for e in self.repo.json("list") if e["text"].startswith(tag))

    def untouched_line(self):
        """A bullet of the main file that is in force and that no waiting edit is about."""
        lines = re.findall(r"(?m)^[*-] (t\d+x)(.*\n)", text := self.repo.read(self.main))
        found = [(tag, rest) for tag, rest in lines if tag in self.approved - self.moved]
        if len(found) < 4:
            return None, None
        tag, rest = self.random.choice(found)
        return tag, text[text.index(tag) - 2 : text.index(tag)] + tag + rest

    @property
    def is_waiting(self):
        return bool(self.typed or self.deleted or self.moved)

    def render(self):
        result = self.repo.run("render")
        assert result.code == int(self.is_waiting) or (self.moved and result.code < 2), result.err
        # Until its verdict, an edit takes text out of only the file that it was made in.
        gone = self.deleted | set(self.typed.values())
        assert set(self.tags()) - gone == (self.approved - gone) | set(self.typed)
        in_main = re.findall(r"t\d+x", self.repo.read(self.main))
        assert gone.isdisjoint(in_main)
        assert len(in_main) == len(set(in_main))

    def check_inbox(self):
        texts = [item["text"] for item in self.repo.json("inbox") if "by hand" in item["detail"]]
        moves = [text for text in texts if text.startswith("Move")]
        assert self.moved or not moves
        listed = {text.split()[0] for text in texts if text not in moves}
        gone = self.deleted | set(self.typed.values())
        assert set(self.typed) <= listed <= {*self.typed, *gone}
        assert len(texts) >= max(len(self.typed), len(self.deleted))

    def add_by_hand(self):
        tag, line = self.untouched_line()
        if tag and tag not in self.typed.values():
            self.repo.replace(self.main, line, f"{line}{line[:2]}{(text := self.sentence())}\n")
            self.typed[text.split()[0]] = None

    def reword_by_hand(self):
        tag, line = self.untouched_line()
        if tag:
            self.repo.replace(self.main, line, line.replace(tag, new := self.sentence().split()[0]))
            self.typed[new] = tag

    def delete_by_hand(self):
        tag, line = self.untouched_line()
        if tag and re.search(rf"{re.escape(line)}[*-] ", self.repo.read(self.main)):
            self.repo.replace(self.main, line, "")
            self.deleted.add(tag)

    def move_by_hand(self):
        (tag, line), (other, target) = self.untouched_line(), self.untouched_line()
        if tag != other and re.search(rf"{re.escape(line)}[*-] ", self.repo.read(self.main)):
            self.repo.replace(self.main, line, "")
            self.repo.replace(self.main, target, target + target[:2] + line[2:])
            self.moved |= {tag, other}
            self.repo.run("render")
            assert re.search(rf"{other}.*\n+[*-] {tag}", self.repo.read(self.main))

    def reformat(self):
        for name, data in self.repo.files().items():
            self.repo.write(name, mdformat.text(data.decode(), extensions={"frontmatter"}))

    def rename(self):
        if self.main == "CLAUDE.md" and not self.repo.exists("AGENTS.md"):
            (self.repo.root / self.main).rename(self.repo.root / "AGENTS.md")
            self.main = "AGENTS.md"

    def approve_a_rule(self):
        headings = re.findall(r"(?m)^## (.*)\n\n[*-] ", self.repo.read(self.main))
        if headings:
            place = f"{self.main}#{self.random.choice(headings)}"
            new = self.repo.run("learn", self.sentence(), "--approve", "--in", place, "--json")
            self.approved |= {new.json["text"].split()[0]} if new.code == 0 else set()

    def deprecate(self):
        if tag := self.untouched_line()[0]:
            self.repo.ok("deprecate", self.id_of(tag))
            self.approved.remove(tag)

    def supersede(self):
        if tag := self.untouched_line()[0]:
            self.repo.ok("supersede", self.id_of(tag), self.approving())
            self.approved.remove(tag)

    def accept(self):
        before = self.repo.read(self.main)
        self.repo.ok("render", "--accept-edits")
        self.approved = (self.approved - self.deleted - set(self.typed.values())) | set(self.typed)
        self.typed, self.deleted, self.moved = {}, set(), set()
        kept = [tag for tag in re.findall(r"t\d+x", before) if tag in self.approved]
        assert [t for t in re.findall(r"t\d+x", self.repo.read(self.main)) if t in kept] == kept

    def reject(self):
        if waiting := [
            item["id"] for item in self.repo.json("inbox") if "by hand" in item["detail"]
        ]:
            self.repo.ok("reject", *waiting)
        self.typed, self.deleted, self.moved = {}, set(), set()
        self.render()

    def extract(self):
        if not self.is_waiting:
            self.render()
            titles = re.findall(r"(?m)^## (.*)\n\n[*-] ", self.repo.read(self.main))
            if len(titles) > 2:
                self.repo.ok("extract", self.main, self.random.choice(titles))
                self.render()

    def merge(self):
        """Two branches give verdicts and render. A conflict in a file is left for render."""
        if self.is_waiting:
            return
        self.render()
        self.repo.commit()
        start = self.repo.git("rev-parse", "HEAD").strip()
        for branch in (f"left{self.count}", f"right{self.count}"):
            self.repo.git("switch", "--force-create", branch, start)
            self.random.choice([self.approve_a_rule, self.deprecate, self.supersede])()
            self.repo.ok("render")
            self.repo.commit()
        self.repo.git("merge", "--no-edit", branch.replace("right", "left"), check=False)
        self.render()
        self.repo.commit()


STEPS = (
    *("add_by_hand", "reword_by_hand", "delete_by_hand", "move_by_hand", "reformat", "rename"),
    *("approve_a_rule", "deprecate", "supersede", "accept", "reject", "extract", "merge", "render"),
)


@pytest.mark.parametrize("seed", (*range(6), 10, 13, 31, 61))
def test_no_hand_edit_is_lost_and_none_is_invented(repo, seed):
    team = Team(repo, seed)
    for step in team.random.choices(STEPS, k=16):
        print(step)
        getattr(team, step)()
        team.check_inbox()
    team.render()
    team.accept()
    team.render()
    repo.ok("render", "--check")
