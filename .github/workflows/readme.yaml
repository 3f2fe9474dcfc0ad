# Runs the README's commands as a newcomer would: as an ordinary user, on a stock Ubuntu.
name: README

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  first-look:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build this commit's archive, in place of the download
        run: DIST_TARGETS="linux/$(go env GOARCH)" DIST_DIR="$RUNNER_TEMP/download" make dist
      - name: Audit the example, which has one finding
        working-directory: ${{ runner.temp }}/download
        run: |
          tar -xzf nodelife_*.tar.gz
          status=0
          ./nodelife audit --from examples/stuck-node.yaml || status=$?
          test "$status" -eq 10

  # No Go is set up here, since the lab's container brings its own.
  lab:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        target: [demo, test]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make ${{ matrix.target }}
