# At most twelve prototypes for three classes that no straight line separates.
general:
  task: partition
  seed: 42
data:
  X: ../data/simulated_rings/data.csv
  holdout_ratio: 0.25
partition:
  max_centroids: 12
