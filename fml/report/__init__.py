"""The HTML report of a run."""

from fml.report.page import render_report

__all__ = ["render_report"]
