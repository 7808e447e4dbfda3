# A model of adults, asked about a chick, gives a mass below zero. `min` lets the report say so.
title: Estimating a Gentoo penguin’s mass from its flipper
data: data/penguins.csv
columns:
  flipper: {label: Flipper length, unit: mm}
  mass: {label: Body mass, unit: g, min: 0}
models:
  - name: Body mass
    formula: mass ~ flipper
    where: species == "Gentoo"
    predict: [{flipper: 220}, {flipper: 100}]
output: {dir: out/impossible}
