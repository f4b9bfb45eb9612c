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

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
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
            show_root_full_path: false
            show_bases: false
            show_source: false

nav:
  - Home: README.md
  - Guides:
      - guides/tour.md
      - guides/environments.md
      - guides/training.md
      - guides/fine-tuning.md
      - guides/experiments.md
      - guides/own-network.md
      - guides/cloning.md
      - guides/curves.md
      - guides/own-bot.md
      - guides/self-play.md
      - guides/libraries.md
      - guides/openspiel.md
      - guides/tournament.md
      - guides/compare.md
      - guides/mistakes.md
      - guides/large-tournaments.md
      - guides/perfect-play.md
      - guides/protocol.md
      - guides/play.md
      - guides/records.md
      - guides/drawing.md
      - guides/own-sheet.md
      - guides/random-layouts.md
      - guides/generalisation.md
  - Reference:
      - reference/rules.md
      - reference/environment.md
      - reference/seeds.md
      - reference/agents.md
      - reference/text-agent.md
      - reference/stable-baselines3.md
      - reference/tournament.md
      - reference/mistakes.md
      - reference/commands.md
      - Formats:
          - reference/layouts.md
          - reference/records.md
          - reference/training-files.md
          - reference/tournament-files.md
      - API:
          - reference/api/env.md
          - reference/api/agents.md
          - reference/api/eval.md
          - reference/api/train.md
  - Results:
      - results/agents.md
      - results/perfect-play.md
      - results/training.md
      - results/generalisation.md
      - results/mistakes.md
      - results/speed.md
      - results/statistics.md
  - architecture.md
  - kernels.md
