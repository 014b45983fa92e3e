"""Entry point of `curator` and `python -m curator_tui`."""

import atexit
import contextlib
import gc
import os
import sys


def main() -> None:
    _tune_the_process()
    status = _run(sys.argv[1:])
    _flush()
    if "threading" not in sys.modules or sys.modules["threading"].active_count() == 1:
        _leave_at_once(status)
    sys.exit(status)


def _flush() -> None:
    """Drop what a closed pipe did not take, or Python would complain and exit with status 120."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _leave_at_once(status: int) -> None:
    """Exit without freeing every object, which would be a twentieth of a command's time."""
    atexit._run_exitfuncs()
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _tune_the_process() -> None:
    """Settings for the whole process, which a script that imports Curator must not get."""
    # Start-up makes many objects and frees none, so collecting as often as usual is wasted.
    gc.set_threshold(50_000, 20, 100)
    # Threads hand the interpreter back sooner, so a key does not wait behind the checks.
    sys.setswitchinterval(0.001)
    # Textual reads this when it is imported. It can take three frames to show a key's effect,
    # which at the usual 60 frames a second is most of the delay.
    os.environ.setdefault("TEXTUAL_FPS", "240")


def _run(arguments: list[str]) -> int:
    at = 2 if arguments[:1] == ["-C"] else 0
    if arguments[at : at + 1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        # The hook runs on every prompt and must never exit 2, so it does without click.
        from curator_tui.serve.hook import run_hook

        return run_hook(arguments[at + 1 :], arguments[1] if at else None)

    from curator_tui.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    main()
