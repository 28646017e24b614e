"""The entry point, for the `watchlist` command and for `python -m watchlist`."""

import signal
import sys


def main() -> None:
    """Run the command line."""
    if sys.argv[1:2] == ["run"]:  # A reload may be asked for before the daemon can listen.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    from watchlist.cli import main as cli

    cli.main()


if __name__ == "__main__":
    main()
