# One remote row pulls the line towards itself.
title: Single-parent families and murder in the US states, 2009
data: data/states.csv
label: state
columns:
  single: {label: Share of single-parent families, unit: "%"}
  murder: {label: Murder rate, unit: "per 100,000"}
models:
  - name: Murder rate
    formula: murder ~ single
output: {dir: out/influence}
