# Richer households differ more in what they spend.
title: Food spending in households under 1,500 francs a year
data: data/engel.csv
columns:
  income: {label: Household income, unit: francs}
  foodexp: {label: Food spending, unit: francs}
models:
  - name: Food spending
    formula: foodexp ~ income
    where: income < 1500
output: {dir: out/homoscedasticity}
