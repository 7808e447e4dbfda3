# Models of one response on the same rows are compared.
title: What predicts a penguin’s body mass?
data: data/penguins.csv
columns:
  flipper: {label: Flipper length, unit: mm}
  mass: {label: Body mass, unit: g}
models:
  - {name: Species, formula: mass ~ species}
  - {name: Species and sex, formula: mass ~ species * sex}
  - {name: With flipper length, formula: mass ~ species * sex + flipper}
output: {dir: out/comparison}
