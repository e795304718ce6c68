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
hooks: [docs/hooks/options.py]
exclude_docs: hooks/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., engine, search, datasets]
          options:
            preload_modules: [fml_engine, fml_search, fml_datasets]
            extensions: [docs/hooks/defaults.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_root_toc_entry: false
            show_if_no_docstring: true
            merge_init_into_class: true
            show_source: false
            show_labels: false
            show_attribute_values: false
            show_bases: false
            inherited_members: true
nav:
  - Start: [index.md, concepts.md]
  - Guides:
      - games.md
      - datasets.md
      - logs.md
      - gymnasium.md
      - learning.md
      - comparing.md
      - explaining.md
      - extending.md
  - Methods: [models.md, learners.md, planners.md, gdl.md, cards.md, hyper-agent.md]
  - Reference: [commands.md, api.md, vgdl.md, results.md, architecture.md]
