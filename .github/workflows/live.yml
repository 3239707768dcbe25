# Tries the real nodes, APIs and bucket of each chain, which no test can reach.
name: Live services

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: live

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --no-track --path cli --root built
      - uses: actions/upload-artifact@v4
        with:
          name: cowitness
          path: built/bin/cowitness
          retention-days: 1

  try:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      # All chains share one API, and its rate limit.
      max-parallel: 1
      matrix:
        network: [mainnet, arbitrum, base, gnosis, polygon, avalanche, bnb, ink, linea, plasma]
    env:
      NETWORK: ${{ matrix.network }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: cowitness
      - run: chmod +x cowitness
      - name: Try each service
        run: ./cowitness doctor --network "$NETWORK" | tee doctor.txt
      - name: Certify recent settlements
        if: ${{ !cancelled() }}
        # Exit code 2 is UNCERTAIN, which is usual for a settlement that the API has yet to link.
        run: |
          ./cowitness audit --network "$NETWORK" --since 2h --limit 20 --json-out audit.jsonl |
            tee audit.txt || test $? -eq 2
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.network }}
          path: |
            doctor.txt
            audit.txt
            audit.jsonl
