# One report a week, mailed, with a note of what changed since the last one.
title: Weekly sales drivers
data:
  path: sales.csv
  expect: {min_rows: 100, max_age_days: 3}   # a short or stale extract stops the run
columns:
  revenue: {label: Revenue, unit: $, min: 0}
  spend: {label: Ad spend, unit: $}
models:
  - formula: revenue ~ spend + region
    order: week
output:
  dir: 'reports/{date}'                      # keeps every week's report
history: history
fail_on: fail                                # exit status 3 when the model cannot be relied on
email:
  smtp: {host: smtp.example.org, user: reports, password: '${SMTP_PASSWORD}'}
  from: Reports <reports@example.org>
  to: [team@example.org]
  on_failure: [analyst@example.org]
  preview: true                              # read preview.eml, then remove this line to send
