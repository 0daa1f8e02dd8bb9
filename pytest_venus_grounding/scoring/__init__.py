"""Verdicts, breakdowns, statistics, gates and the diagnosis. All of it is pure."""
