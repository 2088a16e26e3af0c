"""Intervals for scores and for predictions."""
