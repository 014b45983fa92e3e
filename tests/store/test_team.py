"""Three clones and a worktree, doing at random what a team does with git.

For more seeds: `CURATOR_SEEDS=200 pytest tests/store/test_team.py`.
"""

import os
import random

import pytest

from tests.support import Repo

SEEDS = range(int(os.environ.get("CURATOR_SEEDS", "2")))
WORDS = "the ferry leaves from the north pier unless the wind is strong "


class Team:
    def __init__(self, repo, folder, seed):
        self.chance, self.written = random.Random(seed), 0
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
        for command in pick([[], ["compact"], ["compact"], ["round finish"], ["render --stage"]]):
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
            member.git(how, "--no-commit", self.chance.choice(commits), check=False)
        elif how == "rebase":
            member.git("rebase", "FETCH_HEAD", check=False)
            while self.resolve(member):
                member.git("add", "--all")
                member.git("-c", "core.editor=true", "rebase", "--continue", check=False)
            assert member.git("branch", "--show-current")
        else:
            member.git(*how.split(), "--no-edit", "FETCH_HEAD", check=False)
        if self.resolve(member) or member.git("status", "--porcelain"):
            member.commit()
        if how == "merge":
            member.git("merge-base", "--is-ancestor", "FETCH_HEAD", "HEAD")

    def resolve(self, member):
        """Only a rendered file may conflict, and rendering is all that it takes."""
        conflicts = member.git("diff", "--name-only", "--diff-filter=U").split()
        assert not [name for name in conflicts if name.startswith(".curator/")]
        if conflicts:
            self.render(member)
        return conflicts

    def render(self, member):
        """A cherry-pick or revert can leave a line without its entry, which is a hand edit."""
        if member.run("render").code:
            edits = [e["id"] for e in member.json("list") if e.get("hand_edit")]
            member.ok("reject", *edits)
            member.ok("render")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_log_never_conflicts_and_every_checkout_ends_the_same(repo, tmp_path, seed):
    team = Team(repo, tmp_path, seed)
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
    everyone = [*team.members, first.clone(tmp_path / "fresh")]
    entries = first.json("list", "--all")
    assert all(member.json("list", "--all") == entries for member in everyone)
    approved = [e["text"] for e in entries if (e["lane"], e["status"]) == ("rule", "active")]
    for member in everyone:
        member.ok("render")
        assert member.files() == first.files()
    rendered = first.read("AGENTS.md")
    assert {text: rendered.count(text) for text in approved} == dict.fromkeys(approved, 1)
