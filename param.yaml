# The demo: a signature on a simulated cohort. data/simulated_cohort/planted.tsv has the true answer.
general:
  task: signature
  algo: stable
  seed: 42
  cv: true
data:
  X: data/simulated_cohort/X.tsv
  y: data/simulated_cohort/y.tsv
