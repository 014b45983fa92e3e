"""Work that must not hold up the keys."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.dom import DOMNode
from textual.worker import get_current_worker

from curator_tui.errors import CuratorError, explain

_Result = TypeVar("_Result")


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

        node.call_later(deliver)

    node.run_worker(run, thread=True, group=group, exclusive=True)
