"""The app's threads: one reader, one writer, and two that keep long waits away from those.

Of the latter, one lints the files for the Overview, and one waits while an agent runs an audit.
A thread that uses the stores has a `Curator` of its own, so the screen never waits for its lock.
None touches a widget. They post messages to the app, whose handlers pass them to the controller.
"""

import importlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from textual.message import Message

from curator_tui import git
from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.inbox.lookalikes import lookalikes
from curator_tui.inbox.unrecorded import look_in_other_checkouts
from curator_tui.progress import as_lines
from curator_tui.tui.snapshot import FileSnapshot, Snapshot, read_files

if TYPE_CHECKING:
    from curator_tui.checks.linter import Linter
    from curator_tui.instructions.plan import Plan
    from curator_tui.overview.diagnosis import Examiner, FileFindings, Overview
    from curator_tui.sources.arrivals import Arrivals

    _Checked = Callable[[FileFindings], object]

WATCH_SECONDS = 0.3
"""How often the reader looks for changes to the stores."""
PAUSE_SECONDS = 0.4
"""How long after the last key its slow work goes on."""
SOURCES_SECONDS = 1.5
"""How often it looks at other tools' memory."""

VIA = "tui"
"""Marks the changes made in the app, so that undo can find those of an earlier run."""

Refusal = CuratorError | OSError
Post = Callable[[Message], object]
_Result = TypeVar("_Result")


class Job(NamedTuple, Generic[_Result]):
    """Work for a thread, and what the screen does with the result."""

    work: Callable[[Curator], _Result]
    """Runs in the thread, with that thread's `Curator`."""
    done: Callable[[_Result], object]
    """Runs in a message handler, and so may touch widgets."""
    refresh: bool = True
    """Whether to look for others' changes first. A verdict does that itself, under the lock."""

    def run(self, curator: Curator) -> _Result:
        if self.refresh:
            curator.workspace.refresh()
        return self.work(curator)


class JobEnded(Message):
    """A job's result or error. Either way, `then` is the screen's part."""

    def __init__(self, then: Callable[[], object]) -> None:
        super().__init__()
        self.then = then


class SnapshotTaken(Message):
    """The reader has seen something change."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.snapshot = snapshot


class Progressed(Message):
    """How far long work has come. An empty line says that it is over."""

    def __init__(self, line: str) -> None:
        super().__init__()
        self.line = line


class Noticed(Message):
    """A write has done something to a store that the person should know, as raising its format."""

    def __init__(self, notice: str) -> None:
        super().__init__()
        self.notice = notice


def _outcome(
    work: Callable[[], _Result],
    done: Callable[[_Result], object],
    refused: Callable[[Refusal], object],
) -> Callable[[], object]:
    """Do the work, and return what the screen is to do about it."""
    try:
        return partial(done, work())
    except (CuratorError, OSError) as error:
        return partial(refused, error)
    except Exception as bug:
        return partial(_raise, bug)


def _raise(error: BaseException) -> None:
    """Raised in a handler, an error is shown. In a thread it would only end the thread."""
    raise error


class BackgroundWriter:
    """The thread that makes every change, one at a time and in the order asked."""

    def __init__(self, screens_curator: Curator, post: Post) -> None:
        self._screens_curator, self._post = screens_curator, post
        self._thread = ThreadPoolExecutor(1, "writer")
        self.generations: tuple[int, ...] = ()
        """The state of the stores after the last job that succeeded."""

    @cached_property
    def _curator(self) -> Curator:
        progress = as_lines(lambda line: self._post(Progressed(line)))
        return self._screens_curator.reopen(via=VIA, progress=progress)

    def refresh(self) -> None:
        """Catch up with the stores ahead of the next verdict, which will report any failure."""
        self._thread.submit(lambda: self._curator.workspace.refresh())

    def submit(
        self,
        job: Job[Any],
        refused: Callable[[Refusal], object],
        ended: Callable[[Callable[[], object]], object],
    ) -> None:
        """`ended` is handed the call of `job.done` or of `refused`."""

        def work() -> object:
            result = job.run(self._curator)
            self.generations = self._curator.workspace.generations
            for notice in self._curator.notices():
                self._post(Noticed(notice))
            return result

        def run() -> None:
            self._post(JobEnded(partial(ended, _outcome(work, job.done, refused))))

        self._thread.submit(run)

    def close(self) -> None:
        """Wait for what has been submitted."""
        self._thread.shutdown()
        if "_curator" in vars(self):
            self._curator.close()


class AgentStepped(Message):
    """An agent has started, used a tool, or ended."""


class BackgroundAgent:
    """A thread that waits for an agent's program. It has no `Curator`, so it holds nothing up."""

    def __init__(self, title: str, post: Post) -> None:
        self.title, self._post = title, post
        self.progress = "starting"
        self.cancel = threading.Event()
        self._steps = 0
        self._thread: threading.Thread | None = None

    def start(
        self,
        work: Callable[[Callable[[str], object], threading.Event], str],
        done: Callable[[str], object],
        refused: Callable[[Refusal], object],
    ) -> None:
        """`work` is given the function to call at each step, and the event that stops it."""

        def run() -> None:
            self._post(AgentStepped())
            self._post(JobEnded(_outcome(lambda: work(self._step, self.cancel), done, refused)))
            self._post(AgentStepped())

        self._thread = threading.Thread(target=run, name="agent")
        self._thread.start()

    def _step(self, step: str) -> None:
        self._steps += 1
        self.progress = f"step {self._steps}, {step}"
        self._post(AgentStepped())

    def close(self) -> None:
        """Stop the program, which would otherwise outlive the app."""
        self.cancel.set()
        if self._thread:
            self._thread.join()


class _BrokenOffError(BaseException):
    """Breaks off a thread's work, however deep in the core it is."""


class _FileChecker:
    """The thread that lints the files for the Overview.

    In a repo with no store that means reading all of git's history, which would keep the reader
    from its jobs for many seconds.
    """

    def __init__(self, screens_curator: Curator, post: Post, quiet_in: Callable[[], float]) -> None:
        """`quiet_in` gives the seconds until the keys count as paused."""
        self._screens_curator, self._post, self._quiet_in = screens_curator, post, quiet_in
        self._thread = threading.Thread(target=self._run, name="checker", daemon=True)
        self._requests: SimpleQueue[tuple[Plan | None, _Checked] | None] = SimpleQueue()

    def check(self, plan: "Plan | None", done: "_Checked") -> None:
        """`done` is called in this thread, unless a newer request comes first."""
        self._requests.put((plan, done))
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        """It is waited for only briefly, as git cannot be interrupted and nothing is at stake."""
        self._requests.put(None)
        if self._thread.is_alive():
            self._thread.join(WATCH_SECONDS)

    def _run(self) -> None:
        from curator_tui.overview.diagnosis import Examiner

        with self._screens_curator.reopen() as curator:
            examiner = Examiner(curator.workspace)
            while request := self._requests.get():
                try:
                    self._give_way()
                    curator.workspace.refresh()
                    request[1](examiner.lint_files(request[0], self._give_way))
                except _BrokenOffError:
                    continue
                except Exception as error:
                    self._post(JobEnded(partial(_raise, error)))

    def _give_way(self, *_progress: object) -> None:
        while self._requests.empty():
            if (seconds := self._quiet_in()) <= 0:
                return
            time.sleep(min(seconds, WATCH_SECONDS / 3))
        raise _BrokenOffError


class BackgroundReader:
    """The thread that does all slow reading.

    It runs the jobs that it is given, and between them keeps a `Snapshot` up to date. Reading the
    files and running the checks share the interpreter with the screen, so they wait for a pause in
    the keys.
    """

    def __init__(self, screens_curator: Curator, post: Post) -> None:
        self._screens_curator, self._post = screens_curator, post
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self.waits_for_write = False
        """Set by the screen. To read the files now would only slow the write down."""
        self.shows_overview = False
        """Set by the screen. Out of sight, the Overview is renewed only for its count."""
        self._is_closing = False
        self._quiet_from = 0.0
        self._checker = _FileChecker(
            screens_curator, post, lambda: self._quiet_from - time.monotonic()
        )
        # The rest belongs to the thread.
        self._snapshot = Snapshot()
        self._stores_due = self._sources_due = 0.0
        self._checkouts: object = None
        self._inspected: object = None
        self._glanced: object = None
        self._examined: tuple[object, object] = (None, None)
        self._in_files: FileFindings | None = None
        self._counted = self._snapshot.findings

    def start(self) -> None:
        self._thread.start()

    def submit(
        self,
        job: Job[Any],
        refused: Callable[[Refusal], object],
        ended: Callable[[Callable[[], object]], object],
        is_wanted: Callable[[], bool],
    ) -> None:
        """As for the writer. A job that is no longer wanted when its turn comes is skipped."""

        def run() -> None:
            if is_wanted():
                then = _outcome(lambda: job.run(self._curator), job.done, refused)
                self._post(JobEnded(partial(ended, then)))

        self._jobs.put(run)

    def pause(self) -> None:
        """Put off the slow work, as the person is typing."""
        self._quiet_from = time.monotonic() + PAUSE_SECONDS

    def reuse(self, files: FileSnapshot) -> None:
        """Take files that the writer has just read, to save planning their render again."""
        self._jobs.put(lambda: self._publish(self._snapshot._replace(files=files)))

    def look_again(self) -> None:
        """Renew the Overview, after a change to a file that is not watched."""

        def forget() -> None:
            self._glanced, self._examined = None, (None, None)

        self._jobs.put(forget)

    def close(self) -> None:
        self._is_closing = True
        self._jobs.put(lambda: None)
        if self._thread.is_alive():
            self._thread.join()
        self._checker.close()

    @cached_property
    def _curator(self) -> Curator:
        def show(line: str) -> None:
            self._stop_if_closing()
            self._post(Progressed(line))

        return self._screens_curator.reopen(progress=as_lines(show))

    @cached_property
    def _linter(self) -> "Linter":
        from curator_tui.checks.linter import Linter

        return Linter(self._curator.workspace, for_inbox=True)

    @cached_property
    def _examiner(self) -> "Examiner":
        from curator_tui.overview.diagnosis import Examiner

        return Examiner(self._curator.workspace)

    @cached_property
    def _arrivals(self) -> "Arrivals":
        from curator_tui.sources.arrivals import Arrivals

        return Arrivals(self._curator.workspace)

    def _run(self) -> None:
        try:
            self._attempt(self._glance)
            # The keys' handlers bring most of the core with them, so the launch leaves them out.
            importlib.import_module("curator_tui.tui.handlers")
            while True:
                for step in (self._give_way, self._glance, self._inspect, self._look_at_sources):
                    self._attempt(step)
                self._attempt(self._examine)
                self._run_next_job(wait=WATCH_SECONDS)
        except _BrokenOffError:
            if "_curator" in vars(self):
                self._curator.close()

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self._post(JobEnded(partial(_raise, error)))

    def _stop_if_closing(self) -> None:
        if self._is_closing:
            raise _BrokenOffError

    def _run_next_job(self, wait: float) -> None:
        self._stop_if_closing()
        try:
            job = self._jobs.get(timeout=max(wait, 0))
        except Empty:
            return
        self._stop_if_closing()
        job()

    def _give_way(self, *_progress: object) -> None:
        """Run jobs and watch the stores until the keys pause. The checks call this as they go."""
        while True:
            self._stop_if_closing()
            if self.waits_for_write:
                self.pause()
            if time.monotonic() >= self._stores_due:
                self._attempt(self._watch_stores)
            if self._jobs.empty() and time.monotonic() >= self._quiet_from:
                return
            self._run_next_job(wait=min(self._quiet_from, self._stores_due) - time.monotonic())

    def _publish(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._post(SnapshotTaken(snapshot))

    def _watch_stores(self) -> None:
        """Catch up with what agents, git and other checkouts have done."""
        self._stores_due = time.monotonic() + WATCH_SECONDS
        workspace, last = self._curator.workspace, self._snapshot
        workspace.refresh()
        generations, elsewhere, threads = workspace.generations, last.elsewhere, last.threads
        if (checkouts := workspace.shared_log.state()) != self._checkouts:
            self._checkouts = checkouts
            found = look_in_other_checkouts(workspace)
            elsewhere, threads = found.elsewhere, found.threads
        if (generations, elsewhere, threads) != (last.generations, last.elsewhere, last.threads):
            self._publish(
                last._replace(generations=generations, elsewhere=elsewhere, threads=threads)
            )

    def _inspect(self) -> None:
        """Read the files and run the checks, after a change to a store, a file or git's HEAD."""
        workspace, files = self._curator.workspace, self._snapshot.files
        generations = self._snapshot.generations
        if (state := (generations, self._checkout_state())) == self._inspected:
            return
        self._inspected = state
        if (alike := lookalikes(workspace)) != self._snapshot.lookalikes:
            self._publish(self._snapshot._replace(lookalikes=alike))
        if not (files and files.is_current(workspace)):
            files = read_files(workspace)
            self._publish(self._snapshot._replace(files=files))
        self._give_way()
        self._glance()
        found = self._linter.run(files.plan, self._give_way) if workspace.stores else []
        self._publish(self._snapshot.with_findings(found, generations))

    def _checkout_state(self) -> object:
        root, files = self._curator.workspace.root, self._snapshot.files
        return git.state(root), files and files.times(root), self._snapshot.elsewhere

    def _show(self, overview: "Overview") -> None:
        self._publish(self._snapshot._replace(overview=overview))

    def _glance(self) -> None:
        """The Overview's first stage, which must not wait for the checks while it is in view."""
        if self.shows_overview and (state := self._checkout_state()) != self._glanced:
            self._glanced = state
            self._show(self._examiner.glance())

    def _examine(self) -> None:
        """The whole Overview. Out of sight, only a change to the files makes it read them again."""
        snapshot, is_shown = self._snapshot, self.shows_overview
        state = (self._checkout_state(), snapshot.generations if is_shown else self._examined[1])
        if snapshot.files is None or state == self._examined:
            if self._in_files and snapshot.findings is not self._counted:
                self._complete(self._examined, self._in_files)
            return
        self._examined, self._glanced, self._in_files = state, state[0], None
        plan, examiner = snapshot.files.plan, self._examiner
        stages: list[Callable[[], Overview]] = [examiner.glance, partial(examiner.measure, plan)]
        for stage in (*stages, *[examiner.look_for_leads] * is_shown):
            self._give_way()
            self._show(stage())
        complete = partial(self._complete, state)
        self._checker.check(plan, lambda found: self._jobs.put(partial(complete, found)))

    def _complete(self, state: object, in_files: "FileFindings") -> None:
        """Add what the checker found, unless the files have changed since `state`."""
        if state is self._examined:
            self._in_files, self._counted = in_files, self._snapshot.findings
            self._show(self._examiner.complete(self._counted.all, in_files))

    def _look_at_sources(self) -> None:
        if time.monotonic() >= self._sources_due:
            self._give_way()
            self._sources_due = time.monotonic() + SOURCES_SECONDS
            arrivals = self._arrivals.look()
            versions = [
                {key: entry.version for key, entry in entries.items()}
                for entries in (arrivals, self._snapshot.arrivals)
            ]
            if versions[0] != versions[1]:
                self._publish(self._snapshot._replace(arrivals=arrivals))
