# Copy this to .github/workflows/ in a repository that holds sealgrade.toml, policies/ and listings/.
# The state is the published site, and signed.checkpoint in the repository. docs/hosting.md has the set-up.
name: Probe and publish

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
    inputs:
      first_run:
        description: Start a new log if the site has none
        type: boolean
        default: false

permissions:
  contents: write
  pages: write
  id-token: write

# Two runs at once would each extend the same release.
concurrency:
  group: sealgrade
  cancel-in-progress: false

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    environment:
      name: github-pages
    steps:
      # Check out the branch's tip, since a queued or re-run job names a commit with an older checkpoint.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
      - id: cache
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cargo/bin/sealgrade
          key: sealgrade-${{ vars.SEALGRADE_COMMIT }}
      - id: install
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          SOURCE: ${{ vars.SEALGRADE_SOURCE }}
          COMMIT: ${{ vars.SEALGRADE_COMMIT }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$SOURCE" --rev "$COMMIT" sealgrade

      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: store.encrypted
          key: store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: store-
      # A scheduled run has no inputs, so an outage stops it here, even one that answers 404.
      - name: Rebuild the workspace from the cached store and the site
        env:
          SEALGRADE_SIGNING_KEY: ${{ secrets.SEALGRADE_SIGNING_KEY }}
          FIRST_RUN: ${{ inputs.first_run }}
        run: |
          flags=(--keep-newer)
          [ "$FIRST_RUN" != true ] || flags+=(--first-run)
          if [ -f store.encrypted ]; then
            mkdir -p records && chmod 700 records
            openssl enc -d -aes-256-cbc -pbkdf2 -pass env:SEALGRADE_SIGNING_KEY \
              -in store.encrypted -out records/store.sqlite && sealgrade restore "${flags[@]}" && exit
            # Exit 1: the cache is for another key or history. Otherwise stop, so that an outage loses no private bodies.
            [ $? = 1 ] || exit 2
            echo "::warning::The cached store was not used."
            rm -f records/store.sqlite*
          fi
          sealgrade restore "${flags[@]}"
      - name: Admit new and changed listings
        run: sealgrade admit listings
      # Publish what was sealed even if probing fails, or the OAuth clients that it registered would be lost.
      - name: Probe what is due
        continue-on-error: true
        timeout-minutes: 35
        run: exec sealgrade probe
      # Whoever can open a pull request can read a cache, and the store is private.
      - name: Write the release, and encrypt the store
        env:
          SEALGRADE_SIGNING_KEY: ${{ secrets.SEALGRADE_SIGNING_KEY }}
        run: |
          sealgrade prune
          sealgrade publish --compress --out site
          sealgrade backup --out records/copy.sqlite
          openssl enc -aes-256-cbc -pbkdf2 -pass env:SEALGRADE_SIGNING_KEY -in records/copy.sqlite -out store.encrypted
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: store.encrypted
          key: store-${{ github.run_id }}-${{ github.run_attempt }}

      # Commit before the release is public. If another run has signed meanwhile, the rebase fails and nothing is deployed.
      # The commit also gives the next run a commit that Pages has not seen, and keeps the schedule from being disabled.
      - name: Commit the checkpoint
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add --force signed.checkpoint
          git commit --message "Sign the log at $(sed -n 2p signed.checkpoint) records"
          git push || { git pull --rebase && git push; }
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: site
      - uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
      # Pages can report success and keep the old site. Its caches may also serve that for 10 minutes.
      - name: Wait until the site serves the release
        run: |
          for _ in $(seq 36); do
            sealgrade restore && exit
            sleep 20
          done
          echo "::error::The site does not serve the new release. The next run deploys it again, from the cached store."
          exit 1
      - name: Keep a release that may not be served
        if: failure()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: undeployed-release-${{ github.run_attempt }}
          path: site
          if-no-files-found: ignore
