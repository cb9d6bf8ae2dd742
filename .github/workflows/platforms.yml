# The README's two commands, from a fresh clone, on each system. `.ci/run` is the full suite, for Debian.
# This workflow has not been run yet.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        # PowerShell takes the `--` for itself.
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Research the manual
        run: |
          npm start -- "Where is the knowledge base stored?" --from docs | tee "$RUNNER_TEMP/report.md"
          grep -q '^## Sources' "$RUNNER_TEMP/report.md"
      - name: Test
        # With CI set, a test whose program is missing fails instead of being skipped.
        run: env -u CI npm test
