# Copy to .github/workflows/ in the repository that holds monitor.yaml. The runner needs no stored data:
# both versions are sampled in the job.
name: Model gate

on:
  pull_request:
  release:
    types: [published]

permissions:
  contents: read

# A newer push makes the running verdict pointless, and its calls cost money.
concurrency:
  group: model-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # Pull requests from forks get no secrets.
    if: github.event_name == 'release' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      # The version of monitor.yaml that you deploy.
      CANDIDATE: prod
      # Empty on a release.
      BASE_SHA: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip

      - name: Keep the embedding model between jobs
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: det-pipeline-models

      - name: Install det-pipeline, which requirements.txt pins
        run: pip install -r requirements.txt

      - name: Check out the base branch, or the tag before this release
        shell: bash
        run: git worktree add --detach "$RUNNER_TEMP/base" "${BASE_SHA:-$(git describe --tags --abbrev=0 HEAD^)}"

      # Any verdict but `pass` fails the job: 1 block, 3 review, 4 invalid.
      - name: Gate the smoke subset on a pull request, the full suite on a release
        shell: bash
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >
          det-pipeline gate "$CANDIDATE" --run ${BASE_SHA:+--smoke}
          --baseline-config "$RUNNER_TEMP/base/monitor.yaml"
          --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the calls and tables
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: model-gate
          path: data/
          retention-days: 14
