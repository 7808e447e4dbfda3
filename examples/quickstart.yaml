# One model of real data. Run it with: reportgen run examples/quickstart.yaml
title: Household income and spending on food
data: data/engel.csv
columns:
  income: {label: Household income, unit: francs}
  foodexp: {label: Food spending, unit: francs, min: 0}
models:
  - name: Food spending
    question: How much of a rise in income goes on food?
    formula: foodexp ~ income
    focus: income
    predict: [{income: 600}, {income: 1500}]
output: {dir: out/quickstart}
