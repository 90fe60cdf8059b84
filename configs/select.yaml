# The predictors of a linear regression, chosen by BIC, with an out-of-fold estimate.
general:
  task: select
  seed: 42
  cv: true
data:
  X: ../data/simulated_regression/data.csv
select:
  fitness_function: bic
