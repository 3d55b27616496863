site_name: selfother-stats
use_directory_urls: false  # so that the site opens from a folder, with no server
exclude_docs: |
  *.py
  *.ipynb
  __pycache__
hooks: [docs/site/hooks.py]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
markdown_extensions: [attr_list, def_list, tables, pymdownx.superfences, {toc: {permalink: true}}]
extra_css: [site/tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options: {docstring_style: numpy, show_source: false, show_bases: false, show_root_heading: true, show_root_full_path: false}
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
nav:
  - index.md
  - Start: [tutorial.md, notebook.md]
  - How to:
      - planning.md
      - running.md
      - arms.md
      - scaling.md
      - own-behaviour.md
      - prediction.md
      - injection.md
      - exchange.md
      - sharing.md
      - pooling.md
      - paper.md
  - Explanation: [verdicts.md, method.md, calibration.md, studies/README.md, performance.md, architecture.md]
  - Reference:
      - glossary.md
      - reference/commands.md
      - reference/python.md
      - reference/study-file.md
      - reference/other-files.md
      - reference/simulator.md
      - formats.md
      - changelog.md
      - reference/results.md
