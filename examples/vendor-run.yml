# Copy this to .github/workflows/ in a repository that your company's claim names. docs/ci.md has the set-up.
# In `uses`, replace `./` with the repository that you get sealgrade from and a commit: OWNER/REPO@COMMIT.
name: Vendor run

on:
  # A run is shown for 30 days, so a weekly one can fail three times before the card loses its label.
  schedule:
    - cron: "23 6 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        with:
          listing: sealgrade/acme-email.toml
          arguments: sealgrade/arguments.json
          key: ${{ secrets.ACME_API_KEY }}
          origin: grades.example.org/log
          operator: https://grades.example.org
