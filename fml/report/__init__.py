"""The HTML report of a run."""

def render_report(results, game, model): return ""
