# Copy this to .github/workflows/. docs/ci.md has the inputs and the outputs.
# In `uses`, replace `./` with the repository that you get sealgrade from and a commit: OWNER/REPO@COMMIT.
name: Agent readiness

on:
  schedule:
    - cron: "41 6 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  scan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - id: scan
        uses: ./
        with:
          mode: scan
          target: acme.example
          scorecards: manifest, site
          min: 60, manifest=80
      - run: echo "The manifest score is $SCORE."
        env:
          SCORE: ${{ steps.scan.outputs.manifest }}
