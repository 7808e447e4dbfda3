# Far from the data, the line gives a rate below zero. `min` lets the report say so.
title: Schooling and murder in the US states, 2009
data: data/states.csv
label: state
columns:
  hs_grad: {label: High-school graduation rate, unit: "%"}
  murder: {label: Murder rate, unit: "per 100,000", min: 0}
models:
  - name: Murder rate
    formula: murder ~ hs_grad
    omit: [District of Columbia]
    predict: [{hs_grad: 85}, {hs_grad: 100}]
output: {dir: out/impossible}
