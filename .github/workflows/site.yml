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
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      # npm fetches the editor and the Python of each lesson's page.
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
          cache-dependency-path: site/editor/package-lock.json
      - run: python -m pip install --constraint constraints.txt --editable .
      # With no restore-keys, a change to the code starts an empty cache, so old entries do not pile up.
      - uses: actions/cache@v6
        with:
          path: build/site-cache
          key: site-${{ hashFiles('constraints.txt', 'nightrun/**', 'grader/**/*.py', 'labs/**/*.py', 'course/**/*.py', 'site/editor/*', '!**/__pycache__/**') }}
      - id: pages
        if: github.event_name != 'pull_request'
        uses: actions/configure-pages@v6
      - name: Build
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
          FILES_URL: ${{ github.server_url }}/${{ github.repository }}/blob/${{ github.sha }}
        run: course site build --strict --out build/site --site-url "$SITE_URL" --repository-url "$FILES_URL"
      - name: Refuse a site that was built without its editor
        run: test -d build/site/editor
      - uses: actions/upload-pages-artifact@v5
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
        uses: actions/deploy-pages@v5
