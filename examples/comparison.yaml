# Models of one response on the same rows are compared.
title: What predicts a penguin’s body mass?
data: data/penguins.csv
columns:
  flipper: {label: Flipper length, unit: mm}
  mass: {label: Body mass, unit: g}
models:
  - {name: Flipper, formula: mass ~ flipper}
  - {name: With sex, formula: mass ~ flipper + sex}
  - {name: With species, formula: mass ~ flipper + sex + species}
output: {dir: out/comparison}
