# Copy to .github/workflows/ in a private repository that holds the config.
# Its requirements.txt names reportgen by a git URL or a wheel.
# A checkout makes every file new, so data.expect needs a date_column beside max_age_days.
name: Weekly reports
on:
  schedule:
    - cron: "17 6 * * 1" # UTC
  workflow_dispatch:
concurrency: weekly-reports
permissions:
  contents: write
jobs:
  report:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }} # the branch's head, so that a re-run sees the first attempt's delivery log
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: sudo apt-get update && sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation
      - run: pip install -r requirements.txt
      - run: reportgen run per-group.yaml
        env:
          SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports-${{ github.run_attempt }}
          path: reports
      # A runner starts empty, and a cache may be dropped after a week, so the records are committed.
      - name: Keep the history and the delivery log
        if: always()
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add --force history reports/.reportgen-deliveries
          git diff --cached --quiet || { git commit -m "Record the weekly run" && git push; }
