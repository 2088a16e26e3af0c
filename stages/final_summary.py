"""Summarise every usable row, test rows too, for the final fit."""

from ridgeway.project.stage import stage
from ridgeway.steps.final_summary import final_summary

with stage("final_summary") as run:
    final_summary(run)
