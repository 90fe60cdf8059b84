# The demo: a signature of colorectal cancer in 121 stool samples. data/README.md has their source.
general:
  task: signature
  algo: stable
  seed: 42
  cv: true
data:
  X: data/colorectal/X.tsv
  y: data/colorectal/meta.tsv
cv:
  repeats: 2
