name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest  # comes with Chrome; the tests that need the data sets skip
    timeout-minutes: 30
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - run: make vectors
      - run: make check
      - run: make test

  # The tests that need a browser, Quarto or POSIX skip where there is none.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            bin: .venv/bin
          - os: windows-latest
            bin: .venv/Scripts
            ignore: --ignore nbs/command_line.ipynb  # its cells are shell scripts
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m venv .venv
      - run: ${{ matrix.bin }}/python -m pip install --constraint constraints.txt --editable '.[dev]'
      - run: ${{ matrix.bin }}/python -m pytest ${{ matrix.ignore }}
