"""HTML pages: the report of a run, and the searches of an episode."""

from fml.report.page import render_report, render_searches

__all__ = ["render_report", "render_searches"]
