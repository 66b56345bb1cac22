# This workflow passes actionlint, but it has not been run on GitHub yet.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    name: Lint, types and quick tests
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: make check

  linux:
    name: All tests on Linux
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - name: Give the client tests a terminal and private mount namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq tmux
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test

  windows:
    name: Unit tests, commands and the plugin on Windows
    if: github.event_name != 'schedule'
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable '.[dev]'
      - name: Download the wheels that the plugin's build installs
        run: python -m pip download --dest "$RUNNER_TEMP/wheels" --requirement model_guard/install/delegation.txt
      - run: python -m pytest tests/unit tests/windows
        env:
          TEST_WHEELS: ${{ runner.temp }}/wheels

  macos:
    name: Quick tests and the real client on macOS
    if: github.event_name != 'schedule'
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: brew install tmux
      - run: make quick
      - run: .venv/bin/pytest --numprocesses auto tests/client/test_{guard,inject,policy,trials}.py

  newest-client:
    name: Client tests on the newest Claude Code
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Give the client tests a terminal and private mount namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq tmux
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make .venv/installed-dev older-clients
      - run: .venv/bin/python -m pip install --upgrade claude-agent-sdk
      - run: .venv/bin/pytest --numprocesses auto -m client
