"""Work that must not hold up the keys."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.dom import DOMNode
from textual.screen import Screen
from textual.worker import get_current_worker

from curator_tui.errors import CuratorError, explain

_RETRY_SECONDS = 0.1

_Result = TypeVar("_Result")


class HoldsTheStore(Screen[None]):
    """Covers the rest during a long write. To read the store then would freeze the app."""


def when_the_store_is_free(node: DOMNode, then: Callable[[], object]) -> None:
    """For what no key has started. The app itself does not wait, as it has to end the write."""
    if node is not node.app and any(isinstance(s, HoldsTheStore) for s in node.app.screen_stack):
        node.set_timer(_RETRY_SECONDS, partial(when_the_store_is_free, node, then))
    else:
        then()


def in_background(
    node: DOMNode,
    work: Callable[[], _Result],
    done: Callable[[_Result], object],
    refused: Callable[[str], object],
    *,
    group: str = "default",
) -> None:
    """Run `work` in a thread and hand its result back on the screen's own loop.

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

        node.call_later(when_the_store_is_free, node, deliver)

    node.run_worker(run, thread=True, group=group, exclusive=True)
