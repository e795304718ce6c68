site_name: fml
strict: true
theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from another host
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions: [tables]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., engine, search, datasets]
          options:
            preload_modules: [fml_engine, fml_search, fml_datasets]
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            filters: public
            inherited_members: true
nav:
  - index.md
  - How to:
      - learning.md
      - gvgai.md
      - compare.md
      - clusters.md
      - explaining.md
      - diagnosing.md
      - gymnasium.md
      - training.md
      - logs.md
      - own-code.md
      - rendering.md
  - Games: [games.md, vgdl.md, gdl.md, cards.md, duel.md]
  - Models: [datasets.md, models.md, learners.md, readings.md, grids.md]
  - Planners: [planners.md, rhea.md, best-first.md, hyper-agent.md]
  - Results:
      - figures.md
      - results.md
      - game-results.md
      - planner-results.md
      - speed-results.md
      - gdl-results.md
      - card-results.md
  - Look-up: [commands.md, api.md, reference.md, architecture.md, credits.md]
