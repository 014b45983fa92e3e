"""Work that must not hold up the keys."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.dom import DOMNode
from textual.worker import get_current_worker

from curator_tui.errors import CuratorError, explain

_RETRY_SECONDS = 0.1

_Result = TypeVar("_Result")


def when_in_front(node: DOMNode, then: Callable[[], object]) -> None:
    """A screen that covers this one may be writing, and to read the store would freeze the app."""
    if node.screen.is_active:
        then()
    else:
        node.set_timer(_RETRY_SECONDS, partial(when_in_front, node, then))


def in_background(
    node: DOMNode,
    work: Callable[[], _Result],
    done: Callable[[_Result], object],
    refused: Callable[[str], object],
    *,
    group: str = "default",
) -> None:
    """Run `work` in a thread and hand its result back on the screen's loop, once that is in front.

    Newer work in the same group, or the node's removal, drops the result.
    """

    def run() -> None:
        worker = get_current_worker()
        try:
            report = partial(done, work())
        except (CuratorError, OSError) as error:
            report = partial(refused, explain(error))

        def deliver() -> None:
            if not worker.is_cancelled:
                report()

        node.call_later(when_in_front, node, deliver)

    node.run_worker(run, thread=True, group=group, exclusive=True)
