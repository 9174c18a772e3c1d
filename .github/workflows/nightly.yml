name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      first_seed:
        description: The first seed of an earlier night, to repeat it. Empty means today's.
        default: ""
      seeds:
        description: Fresh seeds for every arm. Empty means 12, for the arms that differ.
        default: ""

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    # A hosted runner is killed at 360 minutes. The budget ends first, so the report is written.
    timeout-minutes: 340
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a failure lists the commits since the baseline's
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make nightly SHARD="$SHARD" BUDGET=5h FIRST_SEED="$FIRST_SEED" SEEDS="$SEEDS"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          FIRST_SEED: ${{ inputs.first_seed }}
          SEEDS: ${{ inputs.seeds }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: .curiosity/nightly/
          include-hidden-files: true
          overwrite: true
          retention-days: 7

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: .curiosity/nightly/
      - uses: actions/cache@v4
        with:
          path: .curiosity/history/
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - run: make nightly-report
      - name: Keep the last 30 nights' records
        run: |
          mkdir -p .curiosity/history
          cp .curiosity/nightly/report/claims.json ".curiosity/history/$(date -u +%F).json"
          find .curiosity/history -name '*.json' | sort | head -n -30 | xargs -r rm
      - uses: actions/upload-artifact@v4
        with:
          name: nightly-report
          path: .curiosity/nightly/report/
          include-hidden-files: true
          overwrite: true
