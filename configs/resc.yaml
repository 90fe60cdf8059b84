# Re-SC with two of the six variants. Missing a rare case costs as much as five false alarms.
general:
  task: resc
  seed: 42
data:
  X: ../data/simulated_imbalanced/data.csv
cv:
  repeats: 1
resc:
  variants: [GA1, GA4]
  false_negative_cost: 5
