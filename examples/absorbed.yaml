# Each country is compared only with itself, and each year's common rise is taken out.
title: Income and life expectancy in the Americas
data: data/americas.csv
columns:
  life: {label: Life expectancy, unit: years}
  income: {label: Income per person, unit: $}
  country: {label: Country}
  year: {label: Year}
models:
  - name: Across countries
    formula: life ~ log(income) | year
    focus: income
    cluster: country
  - name: Within countries
    question: Do lives lengthen faster in the countries that grow faster?
    formula: life ~ log(income) | country + year
    focus: income
    cluster: country
output: {dir: out/absorbed}
