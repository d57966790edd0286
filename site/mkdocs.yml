# `course site build` reads this file. It supplies docs_dir, site_dir and site_url, and is always strict.
site_name: Nightrun
site_description: A seven-day course on building the harness that lets a coding agent work all night alone.
copyright: The Nightrun authors. MIT licence.

# Each entry is a pattern, and a page is listed under the first pattern that matches it.
# A new day or a new page in docs/ therefore needs no entry.
nav:
  - Home: index.md
  - Setup and help: docs/learners.md
  - The week:
      - days/*
  - The challenges:
      - challenges/*
  - Course reference:
      - harness.md
      - glossary.md
      - docs/commands.md
      - docs/measuring.md
      - sources.md
  - Use it on your code:
      - docs/your-repository.md
      - docs/models.md
      - docs/safety.md
      - docs/nightrun.md
  - Teach the course:
      - docs/instructors.md
      - docs/site.md
  - Change the course:
      - docs/authors.md
      - docs/architecture.md
      - docs/benchmarks.md
      - "*"

# There is no repo_url, because it would make the theme ask GitHub for the repository's stars.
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
  # A page with a higher weight comes earlier in the search results. The first pattern that matches is used.
  # Any other page has the weight 1.
  search_weights:
    glossary.md: 10
    days/*: 4
    docs/learners.md: 2
    challenges/*: 1.5
    docs/your-repository.md: 0.5
    docs/nightrun.md: 0.5
    docs/instructors.md: 0.5
    docs/architecture.md: 0.05
    docs/benchmarks.md: 0.05
    docs/authors.md: 0.05
    docs/site.md: 0.05
extra_css: [assets/outputs.css, assets/book.css, assets/parts.css, assets/editor.css, assets/language.css]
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
