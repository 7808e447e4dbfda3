# The least that runs. Writes out/report.html, out/report.pdf and out/results.json beside this file.
data: sales.csv
models:
  - formula: revenue ~ spend
