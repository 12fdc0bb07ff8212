name: sealgrade
description: >-
  By default, runs a listing's job with your own API key, attests the run with this workflow's OIDC token, and submits it
  to a sealgrade operator; the job needs the permission `id-token: write`, and your company's claim must name this repository.
  With the mode `scan` or `check`, it scores a site or grades an interface, writes a job summary, and can fail the job.

inputs:
  mode:
    description: One of vendor-run, scan and check
    default: vendor-run

  # For scan and check.
  target:
    description: For scan, the site's URL or host name; for check, a listing's file or the URL of one interface
  min:
    description: >-
      Fail unless the letter, or every score (0 to 100), is this or better. For scan it may list several minimums, as in
      "60, manifest=80"
  baseline:
    description: Fail if anything is worse than in this file, which is an earlier result as JSON, or a published JSON twin
  format:
    description: Also write the result to a file, as json, sarif, junit, markdown or html
  resolve:
    description: For check, a test server to use instead of one of the listing's hosts, one FROM=TO per line
  scorecards:
    description: For scan, the scorecards' names, separated by commas or spaces; by default, all but signup
  method:
    description: For check with a URL, the job's HTTP method, which is really sent
  tool:
    description: For check with the URL of an MCP server, the tool that does the job

  # For vendor-run, which needs the first five.
  listing:
    description: The listing's file, in the exact revision that the operator has admitted
  origin:
    description: The name of the operator's log, which is the first line of its checkpoint file
  operator:
    description: The URL of the operator's server
  key:
    description: A key for your API, from a repository secret
  arguments:
    description: A file that holds the job's arguments as JSON
  interface:
    description: The id of the interface to run; by default, the first that can be run
  placeholders:
    description: Values for the URL's placeholders, one NAME=VALUE per line; the workflow's log shows any that is not a secret
  key-header:
    description: Send the key in this header, and not as a bearer token
  key-query:
    description: Send the key in this query parameter
  key-member:
    description: Send the key as this member of the body, or of the tool's arguments
  key-prefix:
    description: What goes before the key, with its space, such as "Basic "

  # For every mode.
  loopback:
    description: With "true", connect only to the runner itself, for a server that the job has started there
    default: "false"

outputs:
  bundle:
    description: The path of the attested bundle
    value: ${{ steps.run.outputs.bundle }}
  report:
    description: The path of the file that format asked for
    value: ${{ steps.grade.outputs.report }}
  letter:
    description: The letter that check gave; empty while the probe is pending
    value: ${{ steps.grade.outputs.letter }}
  score:
    description: The lowest score that scan gave; empty if any scorecard has none
    value: ${{ steps.grade.outputs.score }}
  manifest:
    description: The manifest score, if there is one
    value: ${{ steps.grade.outputs.manifest }}
  discoverability:
    description: The discoverability score, if there is one
    value: ${{ steps.grade.outputs.discoverability }}
  site:
    description: The site score, if there is one
    value: ${{ steps.grade.outputs.site }}
  signup:
    description: The signup score, if there is one
    value: ${{ steps.grade.outputs.signup }}

runs:
  using: composite
  steps:
    - name: Check the mode
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        TARGET: ${{ inputs.target }}
      run: |
        case "$MODE" in
          vendor-run) [ -z "$TARGET" ] || { echo "::error::The input target applies only to the mode scan or check."; exit 2; } ;;
          scan | check) [ -n "$TARGET" ] || { echo "::error::The mode $MODE needs the input target."; exit 2; } ;;
          *) echo "::error::The mode must be vendor-run, scan or check."; exit 2 ;;
        esac

    # The key is not in this step's environment, so no crate's build script can read it.
    - name: Install sealgrade
      shell: bash
      run: |
        rustup toolchain install stable --profile minimal --no-self-update
        cargo +stable install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/sealgrade" --bin sealgrade

    - name: Do the job, and attest it
      id: run
      if: inputs.mode == 'vendor-run'
      shell: bash
      env:
        SEALGRADE_VENDOR_KEY: ${{ inputs.key }}
        LISTING: ${{ inputs.listing }}
        ORIGIN: ${{ inputs.origin }}
        ARGUMENTS: ${{ inputs.arguments }}
        INTERFACE: ${{ inputs.interface }}
        PLACEHOLDERS: ${{ inputs.placeholders }}
        KEY_HEADER: ${{ inputs.key-header }}
        KEY_QUERY: ${{ inputs.key-query }}
        KEY_MEMBER: ${{ inputs.key-member }}
        KEY_PREFIX: ${{ inputs.key-prefix }}
        LOOPBACK: ${{ inputs.loopback }}
      run: |
        bundle="$RUNNER_TEMP/sealgrade/run.bundle"
        flags=("--origin=$ORIGIN" "--arguments=$ARGUMENTS" "--out=$bundle" --github)
        [ -z "$INTERFACE" ] || flags+=("--interface=$INTERFACE")
        [ -z "$KEY_HEADER" ] || flags+=("--key-header=$KEY_HEADER")
        [ -z "$KEY_QUERY" ] || flags+=("--key-query=$KEY_QUERY")
        [ -z "$KEY_MEMBER" ] || flags+=("--key-member=$KEY_MEMBER")
        [ -z "$KEY_PREFIX" ] || flags+=("--key-prefix=$KEY_PREFIX")
        [ "$LOOPBACK" != true ] || flags+=(--loopback)
        while read -r pair; do
          [ -z "${pair%$'\r'}" ] || flags+=("--placeholder=$pair")
        done <<<"$PLACEHOLDERS"
        "$RUNNER_TEMP/sealgrade/bin/sealgrade" vendor-run "${flags[@]}" -- "$LISTING"
        echo "bundle=$bundle" >>"$GITHUB_OUTPUT"

    - name: Submit the bundle
      if: inputs.mode == 'vendor-run'
      shell: bash
      env:
        OPERATOR: ${{ inputs.operator }}
      run: |
        "$RUNNER_TEMP/sealgrade/bin/sealgrade" submit "$RUNNER_TEMP/sealgrade/run.bundle" "--to=$OPERATOR"

    - name: Scan or check
      id: grade
      if: inputs.mode != 'vendor-run'
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        TARGET: ${{ inputs.target }}
        MIN: ${{ inputs.min }}
        BASELINE: ${{ inputs.baseline }}
        FORMAT: ${{ inputs.format }}
        RESOLVE: ${{ inputs.resolve }}
        SCORECARDS: ${{ inputs.scorecards }}
        METHOD: ${{ inputs.method }}
        TOOL: ${{ inputs.tool }}
        LOOPBACK: ${{ inputs.loopback }}
      run: |
        flags=("--summary=$GITHUB_STEP_SUMMARY" "--outputs=$GITHUB_OUTPUT")
        [ -z "$BASELINE" ] || flags+=("--baseline=$BASELINE")
        [ -z "$METHOD" ] || flags+=("--method=$METHOD")
        [ -z "$TOOL" ] || flags+=("--tool=$TOOL")
        [ "$LOOPBACK" != true ] || flags+=(--loopback)
        # Adds the flag once for each word of a list, which may have commas or line breaks between its words.
        repeat() {
          local list=${2//[,$'\r\n']/ } words word
          list=${list// =/=}
          read -ra words <<<"${list//= /=}"
          for word in "${words[@]}"; do flags+=("$1=$word"); done
        }
        repeat --min "$MIN"
        repeat --scorecard "$SCORECARDS"
        repeat --resolve "$RESOLVE"
        # What is printed quotes the site, so the runner must not read commands in it.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT
        exec 2>&1
        if [ -n "$FORMAT" ]; then
          case "$FORMAT" in junit) ending=xml ;; markdown) ending=md ;; *) ending=$FORMAT ;; esac
          report=$(mktemp -d "$RUNNER_TEMP/sealgrade/report.XXXXXX")/$MODE.${ending//[^a-z]/}
          echo "report=$report" >>"$GITHUB_OUTPUT"
          "$RUNNER_TEMP/sealgrade/bin/sealgrade" "$MODE" "${flags[@]}" "--format=$FORMAT" -- "$TARGET" >"$report"
        else
          "$RUNNER_TEMP/sealgrade/bin/sealgrade" "$MODE" "${flags[@]}" -- "$TARGET"
        fi
