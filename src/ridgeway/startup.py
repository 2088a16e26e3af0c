"""The stage scripts of 0.1.0 call this first, so it is the place to tell them to upgrade."""

import sys


def without_pandas() -> None:
    """Stop with the remedy. Without this, those scripts say that Ridgeway is not installed."""
    sys.exit(
        "This project's stage scripts are from Ridgeway 0.1.0, and a later one is installed.\n"
        "Run `pip install -r requirements.txt` to go back, or `ridgeway upgrade` to adopt it."
    )
