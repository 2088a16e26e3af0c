"""Penalised least-squares problems, and their solvers. `dispatch` picks the one that fits."""
