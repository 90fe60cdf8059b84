# The demo: a signature on a simulated cohort. data/simulated_cohort/planted.tsv has the true answer.
general:
  task: signature
  seed: 42
  k_penalty: 0.005
data:
  X: data/simulated_cohort/X.tsv
  y: data/simulated_cohort/y.tsv
  holdout_ratio: 0.25
