name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        # The compatibility check reads the last release from the history.
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version-file: .node-version, package-manager-cache: false }
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 25 }
      # The scripts install system packages only as root, and the runner is not root.
      - run: >-
          sudo apt-get update && sudo apt-get install -y
          postgresql libssl-dev zlib1g-dev libzstd-dev libcurl4-openssl-dev
      - run: .ci/run
