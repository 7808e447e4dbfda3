# Models of one response and focus make a ladder on page 1, and are compared and tested on the analyst's pages.
title: The body mass of Palmer penguins
data: data/penguins.csv
columns:
  flipper: {label: Flipper length, unit: mm}
  mass: {label: Body mass, unit: g}
  sex: {label: Sex}
  species: {label: Species}
models:
  - {name: Sex alone, formula: mass ~ sex, focus: sex}
  - {name: With species, formula: mass ~ species * sex, focus: sex}
  - name: With flipper length
    question: How much heavier are males than females of the same size?
    formula: mass ~ species * sex + flipper
    focus: sex
output: {dir: out/comparison}
