# Runs every check on each pull request, and on each push to main.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: Run every check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read # to check out
    # The script installs Debian's packages as root, and the tests of a full disk mount a small one.
    container:
      image: rust:1.95-bookworm # zizmor: ignore[unpinned-images] This job has no secret, and ships nothing.
      options: --init --privileged
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: tools
        uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          environment-name: tools
          create-args: nodejs=20 python=3.11 pip
          init-shell: none
          generate-run-shell: false
      - name: Run the checks
        env:
          TOOLS: ${{ steps.tools.outputs.environment-path }}
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          PATH="$TOOLS/bin:$PATH" .ci/run
