# The genetic algorithm, with parents kept from every language and data type.
general:
  task: signature
  algo: ga
  seed: 42
  k_penalty: 0.005
data:
  X: ../data/simulated_cohort/X.tsv
  y: ../data/simulated_cohort/y.tsv
  holdout_ratio: 0.25
ga:
  population_size: 2000
  max_epochs: 50
  k_max: 20
  select_niche_pct: 20
  mutated_features_pct: 5
