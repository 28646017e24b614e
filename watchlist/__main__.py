"""The entry point, for the `watchlist` command and for `python -m watchlist`."""

import gc
import signal
import sys


def main() -> None:
    """Run the command line."""
    if sys.argv[1:2] == ["run"]:  # A reload may be asked for before the daemon can listen.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # What is imported stays for good, and looking through it for garbage takes a tenth of a start.
    gc.disable()
    from watchlist.cli import main as cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
