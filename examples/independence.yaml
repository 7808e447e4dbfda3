# Each year's error carries over into the next. Only `order` lets that be checked.
title: Inflation and US Treasury bill rates, 1960 to 2008
data: data/rates.csv
label: year
columns:
  inflation: {label: Inflation, unit: "%"}
  bill_rate: {label: Treasury bill rate, unit: "%"}
models:
  - name: Bill rate
    formula: bill_rate ~ inflation
    order: year
output: {dir: out/independence}
