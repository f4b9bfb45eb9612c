site_name: Junglefeest
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # or the pages would fetch fonts from another host
  palette: { primary: teal }
  features: [content.code.copy, navigation.footer]

extra_css: [site.css]
extra:
  polyfills: [iframe-worker.js]
exclude_docs: |
  *.py
  __pycache__/

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - offline # so that site/index.html works from disk
  - search:
      separator: '[\s.,:;=()\[\]{}"/]+|\b-\b' # a flag keeps its leading hyphens
      pipeline: [stopWordFilter]
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, eval, train]
          options:
            filters: public
            inherited_members: true
            merge_init_into_class: true
            docstring_section_style: list
            separate_signature: true
            show_signature_annotations: true
            show_root_heading: true
            show_root_members_full_path: true
            show_bases: false
            show_source: false

nav:
  - Home: README.md
  - Guides:
      - guides/environments.md
      - guides/training.md
      - guides/learning-from-the-judge.md
      - guides/own-bot.md
      - guides/search.md
      - guides/language-models.md
      - guides/libraries.md
      - guides/tournaments.md
      - guides/mistakes.md
      - guides/play.md
      - guides/records.md
      - guides/layouts.md
  - Reference:
      - reference/rules.md
      - reference/environment.md
      - reference/agents.md
      - reference/language-models.md
      - reference/tournaments.md
      - reference/mistakes.md
      - reference/layouts.md
      - reference/records.md
      - reference/training-files.md
      - reference/commands.md
      - reference/api.md
  - Results:
      - results/agents.md
      - results/training.md
      - results/mistakes.md
      - results/speed.md
      - results/statistics.md
  - architecture.md
