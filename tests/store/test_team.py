"""Three clones and a worktree, doing at random what a team does with git.

For more seeds: `CURATOR_SEEDS=200 pytest tests/store/test_team.py`.
"""

import os
import random
import re

import pytest

from curator_tui.model import times
from tests.store.seeding import fix_the_bytes
from tests.support import Repo

SEEDS = range(int(os.environ.get("CURATOR_SEEDS", "2")))
WORDS = "the ferry leaves from the north pier unless the wind is strong "


class Team:
    def __init__(self, repo, folder, seed, compacts):
        self.chance, self.written = random.Random(seed), 0
        self.took_a_commit_alone = self.has_reverted = False
        self.compacts, self.log_conflicts = compacts, 0
        for _ in range(3):
            repo.ok("learn", self.rule(), "--approve")
        repo.ok("render")
        repo.commit()
        self.members = [repo.clone(folder / name) for name in "abc"]
        self.members[0].git("worktree", "add", "-b", "linked", folder / "linked")
        self.members.append(Repo(folder / "linked"))

    def rule(self):
        self.written += 1
        return f"Check item{self.written}x first"

    def work(self, member):
        pick = self.chance.choice
        for _ in range(self.chance.randint(1, 4)):
            pick([self.write, self.write, self.decide, self.decide, self.load])(member)
        endings = [[], ["round finish"], ["render --stage"], *[["compact"]] * 2 * self.compacts]
        for command in pick(endings):
            if command.startswith("render"):
                self.render(member)
            member.ok(*command.split())
        member.commit()

    def write(self, member):
        rule = ["learn", self.rule()]
        member.ok(*self.chance.choice([rule, [*rule, "--approve"], ["note", "done", WORDS]]))

    def decide(self, member):
        target = self.chance.choice(member.json("list", "rule", "--all"))["id"]
        commands = [[verb, target] for verb in ("approve", "reject", "deprecate")]
        commands += [["edit", target, "--text", self.rule()], ["supersede", target, self.rule()]]
        # The verdict may not apply to the entry, which is refused.
        assert member.run(*self.chance.choice([*commands, ["undo"]])).code in (0, 1)

    def load(self, member):
        size, batch = self.chance.choice([3, 3, 40, 400]), self.chance.randrange(3)
        member.load(*({"lane": "fact", "text": f"{batch}.{n}: {WORDS * 2}"} for n in range(size)))

    def exchange(self, member, source, how):
        member.git("fetch", "--quiet", source.root, "HEAD")
        if how in ("cherry-pick", "revert"):
            among = ["HEAD..FETCH_HEAD"] if how == "cherry-pick" else ["HEAD"]
            commits = member.git("rev-list", "--min-parents=1", "--max-parents=1", *among).split()
            if not commits:
                return
            self.took_a_commit_alone = True
            self.has_reverted |= how == "revert"
            self.apply(member, how, "--no-commit", self.chance.choice(commits))
        elif how == "rebase":
            self.apply(member, "rebase", "FETCH_HEAD")
            while self.resolve(member):
                member.git("add", "--all")
                self.apply(member, "-c", "core.editor=true", "rebase", "--continue")
            assert member.git("branch", "--show-current")
        else:
            self.apply(member, *how.split(), "--no-edit", "FETCH_HEAD")
        if self.resolve(member) or member.git("status", "--porcelain"):
            member.commit()
        if how == "merge":
            member.git("merge-base", "--is-ancestor", "FETCH_HEAD", "HEAD")

    def apply(self, member, *command):
        """Git may stop at a conflict, and for no other reason."""
        try:
            member.git(*command)
        except AssertionError as error:
            if "CONFLICT" not in str(error):
                raise

    def resolve(self, member):
        """`doctor` is all that a conflict in the log takes, and rendering all that others take."""
        conflicts = member.git("diff", "--name-only", "--diff-filter=U").split()
        if any(name.startswith(".curator/") for name in conflicts):
            assert self.compacts or self.has_reverted, "only deleting a log file can cause this"
            self.log_conflicts += 1
            before = change_ids(member)
            found = member.run("doctor", "--json").json
            assert {one["mended"] for one in found if one["check"] == "conflict"} == {True}
            assert member.git("ls-files", "--unmerged", ".curator") == ""
            assert change_ids(member) == before
        if conflicts:
            self.render(member)
        return conflicts

    def render(self, member):
        """A commit that is picked or reverted can part a line from the record of its render.

        Nothing tells that from a line that someone typed or deleted, so it waits for a verdict.
        """
        # A hand edit is dated by its file.
        os.utime(member.root / "AGENTS.md", (moment := times.now().timestamp(), moment))
        if member.run("render").code:
            entries = member.json("list", "rule")
            edits = [e for e in entries if e.get("hand_edit") and e["status"] == "proposed"]
            assert self.took_a_commit_alone
            for edit in edits:
                is_approved = edit["text"] in approved(entries)
                # A line that is left over can stand where another is missing, like a rewording.
                kinds = ["delete"] if is_approved else ["add", "reword"]
                assert edit["hand_edit"]["kind"] in kinds
            member.ok("reject", *(e["id"] for e in edits))
            member.ok("render")


def change_ids(member):
    """Of every change that is anywhere in the log's files, found without Curator."""
    text = "".join(path.read_text() for path in member.root.glob(".curator/log/*/*/*"))
    return set(re.findall(r'"id": ?"(\w+)", ?"number"', text))


def approved(entries):
    return [e["text"] for e in entries if (e["lane"], e["status"]) == ("rule", "active")]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_checkout_ends_the_same(repo, tmp_path, monkeypatch, record_property, seed):
    """The teams of odd seeds also run `compact`, very often."""
    fix_the_bytes(monkeypatch, seed)
    team = Team(repo, tmp_path, seed, compacts=seed % 2)
    ways = ["merge", "rebase", "merge --squash", "cherry-pick", "revert"] * 2
    for how in team.chance.sample(ways, len(ways)):
        member, source = team.chance.sample(team.members, 2)
        team.work(source)
        if team.chance.random() < 0.6:
            team.work(member)
        team.exchange(member, source, how)
    first, *others = team.members
    for other in others:
        team.exchange(first, other, "merge")
    team.render(first)
    first.commit()
    for other in others:
        team.exchange(other, first, "merge")
    record_property("log_conflicts", team.log_conflicts)
    everyone = [*team.members, first.clone(tmp_path / "fresh")]
    entries = first.json("list", "--all")
    assert all(member.json("list", "--all") == entries for member in everyone)
    assert all(member.json("log") == first.json("log") for member in everyone)
    for member in everyone:
        member.ok("render")
        assert member.files() == first.files()
    rendered = re.findall(r"Check item\d+x first", first.read("AGENTS.md"))
    assert sorted(rendered) == sorted(set(approved(entries)))
    assert not re.search("(?m)^[<=>]{7}", first.read("AGENTS.md"))
