name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fourlane
          key: tools-${{ hashFiles('scripts/lib/toolchain.mjs', 'scripts/lib/linters.mjs', 'scripts/lib/engines.mjs') }}
      - run: >-
          sudo apt-get update && sudo apt-get install -y libgtest-dev webkit2gtk-driver xvfb xauth qemu-user
          libc6-arm64-cross libstdc++6-arm64-cross libatomic1-arm64-cross
      - run: bash .ci/run
