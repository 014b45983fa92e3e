"""Entry point of `curator` and `python -m curator_tui`."""

import sys


def main() -> None:
    from curator_tui.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
