# Output, prices and population all rose together, so their parts cannot be told apart.
title: Employment in the United States, 1947 to 1962
data: data/longley.csv
label: year
columns:
  employed: {label: Employment, unit: million}
  gnp: {label: GNP, unit: billion dollars}
  prices: {label: Price index, unit: points}
  population: {label: Population, unit: million}
models:
  - name: Employment
    formula: employed ~ gnp + prices + population
output: {dir: out/collinearity}
