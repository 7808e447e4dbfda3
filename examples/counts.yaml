# People differ far more in their visits than a Poisson model allows, so its range is too narrow.
title: The RAND Health Insurance Experiment
data: data/visits.csv
columns:
  visits: {label: Visits to a doctor}
  plan: {label: Insurance, reference: paying, levels: {free: free care, paying: cost sharing}}
  health: {label: Self-rated health}
  diseases: {label: Chronic disease score, unit: points}
models:
  - name: Visits in a year
    question: Do people see a doctor more often when care is free?
    formula: visits ~ plan + health + diseases
    family: poisson
    focus: plan
    design: experiment
output: {dir: out/counts}
