# A model that passes every check.
title: Flipper length and body mass of Gentoo penguins
data: data/penguins.csv
columns:
  flipper: {label: Flipper length, unit: mm}
  mass: {label: Body mass, unit: g}
models:
  - name: Body mass
    formula: mass ~ flipper
    where: species == "Gentoo"
output: {dir: out/sound}
