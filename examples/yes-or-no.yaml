# A response of two levels gets a logistic model, and its answer is a change in the chance.
title: Late arrivals of flights from New York, 2013
data: data/flights.csv
columns:
  late: {label: Arriving late}
  hour: {label: Departure time, unit: hours, step: 3}
  airport: {label: Airport}
  distance: {label: Distance, unit: miles}
models:
  - name: Late arrivals
    question: Is a flight more likely to be late if it leaves later in the day?
    formula: late ~ hour + airport + distance
    focus: hour
    comment: A flight is *late* if it arrives 15 minutes or more behind schedule. Cancelled and diverted flights are not counted.
    predict:
      - {hour: 7, airport: JFK, distance: 1000}
      - {hour: 19, airport: JFK, distance: 1000}
output: {dir: out/yes-or-no}
