"""Entry point of `curator` and `python -m curator_tui`."""

import gc
import sys


def main() -> None:
    # Start-up makes many objects and frees none, so collecting as often as usual is wasted.
    gc.set_threshold(50_000, 20, 100)
    status = _run(sys.argv[1:])
    # Nor is it worth a last search for cycles on the way out.
    gc.freeze()
    sys.exit(status)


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
