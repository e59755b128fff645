# The quick tier gates each pull request, and the release tier each tag.
name: Release gate

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  POLICY: policies/policy.onnx
  # Where pip finds the harness: a git URL such as git+https://HOST/OWNER/REPOSITORY@COMMIT, or the path of a
  # checkout or a wheel in this repository. Write it here, or set the repository variable.
  # Ray sensors and TorchScript need an extra: "legged-harness[perception,torch] @ URL", or "PATH[perception,torch]".
  HARNESS_SOURCE: ${{ vars.HARNESS_SOURCE }}
  TIER: ${{ github.ref_type == 'tag' && 'release' || 'quick' }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
          cache: pip # keeps PyBullet, which pip takes minutes to compile
          cache-dependency-path: .github/workflows/gate.yml

      - name: Install the harness
        run: python -m pip install "${HARNESS_SOURCE:?set it to the git URL or the path of the harness}"

      - name: Run the scenarios
        run: |
          options=(--policy="$POLICY" --harness-tier="$TIER" --harness-report=reports/run --junitxml=reports/junit.xml)
          if [ -f "baselines/$TIER/results.json" ]; then
            options+=(--harness-baseline="baselines/$TIER")
          fi
          python -m pytest scenarios/ "${options[@]}"

      - name: Show the summary
        if: always()
        run: |
          if [ -f reports/run/summary.md ]; then
            cat reports/run/summary.md >> "$GITHUB_STEP_SUMMARY"
          fi

      - name: Keep the run
        if: always()
        uses: actions/upload-artifact@v5
        with:
          name: release-gate
          path: reports/
          retention-days: 14
