"""Building a throw-away project by replaying the sample's story through the real core."""

import tomllib
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from curator_tui import git
from curator_tui.audit.intake import take_reply
from curator_tui.audit.reply import check_reply
from curator_tui.errors import CuratorError
from curator_tui.harvest.run import Harvest
from curator_tui.inbox import rounds
from curator_tui.instructions.bootstrap.adopt import adopt, prepare
from curator_tui.instructions.bootstrap.survey import survey
from curator_tui.instructions.render.planner import plan_render
from curator_tui.instructions.render.publish import publish
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import LANES, lane_named
from curator_tui.review import threads, verdicts, writes
from curator_tui.store.workspace import Workspace

Step = dict[str, Any]


def sample_folder() -> Path:
    """In a checkout the sample is beside the package; in a wheel it is inside."""
    package = Path(__file__).parent
    inside = package / "sample_store"
    return inside if inside.is_dir() else package.parent / "sample_store"


def build_demo(root: Path) -> Workspace:
    if root.exists() and any(root.iterdir()):
        raise CuratorError(f"{root} is not empty. Name a new folder.")
    project = sample_folder() / "project"
    # The added `.txt` keeps agents from reading the sample's instructions as their own.
    for source in project.rglob("*.txt"):
        target = root / source.relative_to(project).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes())
    git.run(root, "init", "--quiet", "--initial-branch=main")
    (root / ".curator").mkdir()
    story = tomllib.loads((sample_folder() / "story.toml").read_text(encoding="utf-8"))
    # The demo's global store stays inside it, so that the user's own is never touched.
    workspace = Workspace(root, home=root / ".git" / "curator-home", as_person=True)
    player = _Player(workspace)
    for step in story["step"]:
        player.play(step)
    workspace.actor, workspace.clock = "you", times.now
    return workspace


class _Player:
    """Carries out the steps of `story.toml`, each at its own time and by its own actor."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ids: dict[str, str] = {}
        self._start = times.now()

    def play(self, step: Step) -> None:
        workspace = self._workspace
        moment = self._start - timedelta(seconds=times.parse_duration(step.pop("ago")))
        workspace.clock, workspace.actor = lambda: moment, step.pop("by", "you")
        verb = step.pop("do")
        plays: dict[str, Callable[[], object]] = {
            "bootstrap": lambda: adopt(workspace, prepare(workspace, survey(workspace))),
            "audit": lambda: take_reply(workspace, check_reply(workspace, step["findings"])),
            "commit": lambda: self._commit(step),
            "harvest": lambda: Harvest(workspace, sample_folder() / "transcripts").finish(),
            "render": lambda: publish(workspace, plan_render(workspace)),
            "round": lambda: rounds.finish(workspace, rounds.summarise(workspace)),
            "confirm": lambda: verdicts.confirm_or_contradict(
                workspace, "confirm", self._entries(step)
            ),
            "answer": lambda: self._answer(step),
            "link": lambda: self._link(step),
            "approve": lambda: verdicts.approve(workspace, self._entries(step)),
        }
        if verb in LANES:
            self._write(verb, step)
        elif verb in verdicts.RETIRING:
            verdicts.retire(workspace, verb, self._entries(step), step.get("why"))
        else:
            plays[verb]()

    def _entries(self, step: Step) -> list[Entry]:
        return [self._workspace.find(self._ids[name]) for name in step["entries"]]

    def _write(self, lane: str, step: Step) -> None:
        name, approve = step.pop("name", ""), step.pop("approve", False)
        old = self._workspace.get(self._ids.get(step.pop("supersedes", None)))
        step |= {key: step[key].format_map(self._ids) for key in ("thread", "on") if key in step}
        written = writes.write(
            self._workspace, lane_named(lane), step, approve=approve, supersedes=old
        )
        self._ids[name] = written.entry.id

    def _answer(self, step: Step) -> None:
        given = {"text": step["text"], "on": step["on"].format_map(self._ids)}
        writes.answer(self._workspace, self._entries(step)[0], given)

    def _link(self, step: Step) -> None:
        thread, other = (self._workspace.find_thread(self._ids[name]) for name in step["entries"])
        threads.link(self._workspace, thread, other, step["kind"])

    def _commit(self, step: Step) -> None:
        root = self._workspace.root
        for old, new in step.get("rename", {}).items():
            (root / old).rename(root / new)
        identity = ("-c", "user.name=you", "-c", "user.email=you@example.com")
        quietly = ("-c", "commit.gpgsign=false", "-c", "core.hooksPath=.git/no-hooks")
        git.run(root, "add", "--all")
        git.run(root, *identity, *quietly, "commit", "--message", step["message"])
