"""`python -m watchlist`."""

from watchlist.cli.main import main

main()
