# Models of one response on the same rows are compared.
title: What predicts a penguin’s body mass?
data: data/penguins.csv
columns:
  flipper: {label: Flipper length, unit: mm}
  mass: {label: Body mass, unit: g}
models:
  - {name: Sex, formula: mass ~ sex}
  - {name: Sex and species, formula: mass ~ sex * species}
  - {name: With flipper length, formula: mass ~ sex * species + flipper}
output: {dir: out/comparison}
