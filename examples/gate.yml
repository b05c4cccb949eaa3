# Copy this to .github/workflows/, and set the variable PROCTOR_GIT_URL to where you get Proctor.
# Commit a suite, and a baseline from a run that you accept:
#   proctor mine . --out ours.yaml
#   proctor export RUN --format baseline > baseline.jsonl
name: Model gate
on: pull_request
permissions:
  contents: read

jobs:
  score:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          # Mined tasks name earlier commits.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Ubuntu's AppArmor denies bubblewrap its user namespaces until it has a profile.
      - run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
          sudo apparmor_parser -r /etc/apparmor.d/bwrap
      - run: pip install "git+$PROCTOR_GIT_URL"
        env:
          PROCTOR_GIT_URL: ${{ vars.PROCTOR_GIT_URL }}
      - run: proctor run ours.yaml --agent basic --model openai/gpt-5-mini --prepare --max-cost 10 --out run
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ !cancelled() }}
        run: proctor compare baseline.jsonl run --max-drop 0.05 --max-lost 2 --markdown > "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        run: proctor report run --out report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: proctor-report
          path: report.html
