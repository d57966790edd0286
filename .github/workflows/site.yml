# Builds the site on every pull request, and publishes it from main.
# In the repository's settings, under Pages, choose "GitHub Actions" as the source.
name: Site

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: site-${{ github.ref }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python -m pip install --constraint constraints.txt --editable .
      # With no restore-keys, a change to the code starts an empty cache, so old entries do not pile up.
      - uses: actions/cache@v4
        with:
          path: build/site-cache
          key: site-${{ hashFiles('constraints.txt', 'nightrun/**', 'grader/**/*.py', 'labs/**/*.py', 'course/**/*.py', '!**/__pycache__/**') }}
      - id: pages
        if: github.event_name != 'pull_request'
        uses: actions/configure-pages@v5
      - name: Build
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
          FILES_URL: ${{ github.server_url }}/${{ github.repository }}/blob/${{ github.sha }}
        run: course site build --strict --out build/site --site-url "$SITE_URL" --repository-url "$FILES_URL"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/site

  publish:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
