# Publishes the archives of make dist, and their checksums, for a tag such as v1.2.3.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          # A release takes nothing from a cache that another workflow has written.
          cache: false
      - run: VERSION="$GITHUB_REF_NAME" make dist
      - name: Check that the binary knows its version
        run: |
          tar -xzf dist/nodelife_*_linux_amd64.tar.gz -C "$RUNNER_TEMP"
          test "$("$RUNNER_TEMP/nodelife" version)" = "nodelife $GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  # Only this job may write, and it runs none of the repository's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: sha256sum --check SHA256SUMS
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          options=(--verify-tag --notes "Before you upgrade, read $GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md")
          [[ $GITHUB_REF_NAME != *-* ]] || options+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${options[@]}" nodelife_*.tar.gz SHA256SUMS
