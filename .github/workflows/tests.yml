# Runs the linters and every test on each pull request, and on each push to main.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
          cache-dependency-path: site/editor/package-lock.json
      # Ubuntu's AppArmor keeps user namespaces from programs that have no profile. The sandboxes of
      # bubblewrap and Chromium need them. The runner is thrown away after the job, and this setting with it.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Without this step, a bubblewrap that cannot start would only make its tests skip.
      - name: Install bubblewrap, and check that it starts
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends bubblewrap
          bwrap --unshare-all --ro-bind / / true
      - run: .ci/run
