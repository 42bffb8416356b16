name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  # New advisories are published independently of commits.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2

      - name: All checks
        if: runner.os == 'Linux'
        run: tests/run
      - name: Lints and Rust tests, including the store's
        if: runner.os != 'Linux'
        run: |
          cargo clippy --locked --workspace --all-targets -- -D warnings
          cargo test --locked --workspace
      - name: Main end-to-end tests
        if: runner.os != 'Linux' && !cancelled()
        run: |
          cargo build --locked --workspace
          npm ci --prefix tests
          node --test --test-timeout=600000 tests/e2e/{framing,batches,tools,history,undo-ownership,http,bridge}.test.js

  package:
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest, windows-11-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild ziglang
      - run: python packaging/release.py build --portable
      - name: Install the wheel and check the installation
        run: |
          pip install --no-index --find-links dist canvasd
          canvasd setup cursor --root "$RUNNER_TEMP"
          canvasd doctor
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist

  dependencies:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-deny
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo deny check --config packaging/deny.toml
      - run: npm audit --prefix ui --omit dev

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, package, dependencies]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python packaging/release.py registry "$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  # Each registry is enabled by a repository variable: PUBLISH_NPM or PUBLISH_PYPI.
  publish:
    if: vars.PUBLISH_NPM == 'true' || vars.PUBLISH_PYPI == 'true'
    needs: release
    runs-on: ubuntu-latest
    environment: publish
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Publish to npm, the launcher last
        if: vars.PUBLISH_NPM == 'true'
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          for package in ./dist/canvasd-[a-z]*.tgz ./dist/canvasd-[0-9]*.tgz; do npm publish "$package"; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - run: mkdir wheels && mv dist/*.whl wheels
      - name: Publish to PyPI
        if: vars.PUBLISH_PYPI == 'true'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
