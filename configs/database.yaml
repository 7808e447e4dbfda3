# Rows from a query. PostgreSQL needs the `postgres` extra; SQLite needs nothing.
title: Delivery times
data:
  url: '${DATABASE_URL}'                     # such as postgresql+psycopg://user:password@host/shop
  sql: select order_id, shipped_on, hours, distance, carrier from deliveries
  expect: {min_rows: 500, max_age_days: 2, date_column: shipped_on}
label: order_id
models:
  - formula: log(hours) ~ log(distance) + carrier
