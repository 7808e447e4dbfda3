# One remote row pulls the line towards itself.
title: Single-parent families and schooling in the US states, 2009
data: data/states.csv
label: state
columns:
  single: {label: Share of single-parent families, unit: "%"}
  hs_grad: {label: High-school graduation rate, unit: "%"}
models:
  - name: Graduation rate
    formula: hs_grad ~ single
output: {dir: out/influence}
