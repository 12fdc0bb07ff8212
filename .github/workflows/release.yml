# A tag such as v0.1.0 makes a draft release, with both programs for each system, and the verifier for JavaScript.
# Run by hand, it only builds them.
name: Release

on:
  push:
    tags: ["v[0-9]+.*"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: release-${{ github.ref }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  RUST: "1.95"

jobs:
  build:
    name: Build for ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read # to check out
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # A built-in policy is known by the digest of its bytes, and so is the sample release.
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # In an older Debian, since a program needs at least the glibc that it was built with.
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/source" --workdir /source \
            "rust:$RUST-bullseye" cargo build --locked --profile dist --target "$TARGET"
      - name: Build for another system
        if: runner.os != 'Linux'
        run: |
          rustup toolchain install "$RUST" --profile minimal --no-self-update --target "$TARGET"
          cargo "+$RUST" build --locked --profile dist --target "$TARGET"
      - name: Try the programs
        run: |
          programs=target/$TARGET/dist
          "$programs/sealgrade" demo
          "$programs/sealgrade-verify" records/sample --key "$(cat records/sample.key)"
          if [ "$GITHUB_REF_TYPE" = tag ] && [ "$("$programs/sealgrade" --version)" != "sealgrade ${GITHUB_REF_NAME#v}" ]; then
            echo "::error::The tag is not the version in Cargo.toml."
            exit 1
          fi
      - name: Pack them
        run: .ci/archive "target/$TARGET/dist" "$TARGET" dist
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  javascript:
    name: Build the verifier for JavaScript
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read # to check out
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build the package and the page
        run: |
          rustup toolchain install "$RUST" --profile minimal --no-self-update --target wasm32-unknown-unknown
          RUSTUP_TOOLCHAIN=$RUST verifier/js/build dist
      - name: Try the package
        run: |
          mkdir "$RUNNER_TEMP/app" && cd "$RUNNER_TEMP/app"
          tar -xzf "$GITHUB_WORKSPACE"/dist/*.tgz
          node --input-type=module --eval '
            import { readFileSync as read } from "node:fs";
            import { verifyCard } from "./package/index.js";
            const sample = process.env.GITHUB_WORKSPACE + "/records/sample";
            const card = verifyCard(read(sample + "/proofs/nodmail.json"), read(sample + ".key", "utf8"));
            if (!card.ok) throw new Error(card.message);'
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: javascript
          path: dist/*
          if-no-files-found: error

  draft:
    name: Draft the release
    if: github.event_name == 'push'
    needs: [build, javascript]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to make the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Add the checksums, and upload
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum sealgrade-* verify.html >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes sealgrade-* verify.html SHA256SUMS
