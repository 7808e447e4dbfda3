# Each species has its own weight. The check finds that each has its own gap between the sexes too.
title: The weight of desert rodents at Portal, Arizona
data: data/rodents.csv
columns:
  weight: {label: Weight, unit: g}
  sex: {label: Sex, levels: {female: females, male: males}}
  species: {label: Species}
models:
  - name: Weight
    question: Across species, are males heavier than females?
    formula: log(weight) ~ sex + (1 | species)
    focus: sex
output: {dir: out/mixed}
