site_name: askless
site_description: Same answers, fewer questions
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy, search.highlight]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - How-to:
      - how-to/ask.md
      - how-to/llm-judges.md
      - how-to/allow-mistakes.md
      - how-to/labels.md
      - how-to/forecast.md
      - how-to/join.md
      - how-to/model.md
      - how-to/spending.md
      - how-to/run.md
      - how-to/scale.md
      - how-to/planning.md
      - how-to/next.md
  - Learners:
      - learners/learning.md
      - learners/routing.md
      - learners/tradeoff.md
  - Reference:
      - reference/rules.md
      - reference/files.md
      - reference/commands.md
      - reference/api.md
  - Explanation:
      - explanation/guarantees.md
      - explanation/strategies.md
      - explanation/benchmarks.md
      - explanation/papers.md
      - explanation/architecture.md
