name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package, which the test script installs.
    container: rust:1.96-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/cache@v4
        with:
          path: |
            target
            ~/.cache/cowitness
          key: test-${{ hashFiles('Cargo.lock', 'scripts/toolchain.sh') }}
      - run: rustup component add clippy rustfmt
      - name: Install the oldest supported Rust, which the test script checks
        run: rustup toolchain install --profile minimal --no-self-update "$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)"
      - run: scripts/test

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test-install
