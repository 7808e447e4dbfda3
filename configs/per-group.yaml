# Each store gets its own PDF, and head office gets the overview.
title: Store performance
data:
  path: stores.csv
  expect: {min_rows: 1000, max_age_days: 3}
by: store
time_limit: 300                              # seconds for one store
label: week
models:
  - formula: log(revenue) ~ log(spend) + promotion
    order: week
output:
  dir: 'reports/{date}'
history: history
email:
  smtp: {host: smtp.example.org, user: reports, password: '${SMTP_PASSWORD}'}
  from: Reports <reports@example.org>
  to:                                        # a store that is not listed is reported as a failure
    Leeds: [leeds@example.org]
    York: [york@example.org, north@example.org]
    Online: []                               # written, and not mailed
  overview_to: [head-office@example.org]
  on_failure: [analyst@example.org]
  preview: true                              # read each store's preview.eml, then remove this line to send
