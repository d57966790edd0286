# `course site build` reads this file. It supplies docs_dir, site_dir and site_url, and is always strict.
site_name: Nightrun
site_description: Seven days on the harness that lets a coding agent work all night alone.
copyright: The Nightrun authors. MIT licence.

# Each entry is a pattern, and a page goes to the first that matches it. So a new day or doc needs no entry.
nav:
  - Home: index.md
  - Set-up: docs/learners.md
  - The week:
      - days/*
  - The challenges:
      - challenges/*
  - Beside the lessons:
      - harness.md
      - glossary.md
      - docs/measuring.md
      - sources.md
  - Your own nights:
      - docs/your-repository.md
      - docs/nightrun.md
      - docs/models.md
      - docs/safety.md
  - Reference:
      - docs/commands.md
      - docs/instructors.md
      - "*"

# There is no repo_url, since with one the theme asks GitHub for the repository's stars.
theme:
  name: material
  custom_dir: overrides
  font: false
  favicon: assets/moon.svg
  icon:
    logo: material/weather-night
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
    - toc.integrate
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/brightness-4, name: Switch to the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/brightness-7, name: Switch to the light theme }

extra:
  generator: false
  # What a page counts for in the search. The first pattern to match decides, and any other page counts 1.
  search_weights:
    glossary.md: 10
    days/*: 4
    challenges/*: 1.5
    docs/learners.md: 3
    docs/architecture.md: 0.05
    docs/benchmarks.md: 0.05
    docs/authors.md: 0.05
    docs/site.md: 0.05
extra_css: [assets/outputs.css, assets/book.css, assets/parts.css, assets/editor.css]
extra_javascript:
  - { path: assets/player.js, type: module }
  - { path: assets/narrow.js, type: module }

plugins: [search]

markdown_extensions:
  - attr_list
  - def_list
  - md_in_html
  - tables
  - smarty: { smart_dashes: false }
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # GitHub's anchors, so that one link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
