"""The speed benchmark: `python -m perf --help`. It needs Linux and the `dev` extra."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
