"""HTML pages, plots and tables: of a run, of a comparison, and of an episode's searches."""
