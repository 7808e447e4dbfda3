# A straight line through a seasonal wave.
title: Sea temperature off Peru through the year
data: data/sea.csv
columns:
  month: {label: Month}
  temperature: {label: Sea temperature, unit: °C}
models:
  - name: Sea temperature
    formula: temperature ~ month
output: {dir: out/linearity}
