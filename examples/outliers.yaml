# One row lies far above what the others predict.
title: Poverty and violent crime in the US states, 2009
data: data/states.csv
label: state
columns:
  poverty: {label: Poverty rate, unit: "%"}
  violent: {label: Violent crime, unit: "per 100,000"}
models:
  - name: Violent crime
    formula: violent ~ poverty
output: {dir: out/outliers}
