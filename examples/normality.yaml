# Simulated deliveries can be very late, but never very early.
title: Distance and delivery time (simulated)
data: data/deliveries.csv
columns:
  distance: {label: Distance, unit: km}
  minutes: {label: Delivery time, unit: minutes}
models:
  - name: Delivery time
    formula: minutes ~ distance
    predict: [{distance: 10}]
output: {dir: out/normality}
