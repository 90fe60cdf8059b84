"""Each task's options, one at a time, as whole commands on a mid-sized generated table."""

import tempfile

from benchmarks.harness import header, row, run
from benchmarks.scale import write_table

GA = "general.algo=ga "
OPTIONS = {
    ("signature", 500, 3000): [
        *(f"general.algo={algo}" for algo in ("stable", "ga", "beam", "sa", "ils", "aco", "lasso", "mcmc")),
        "general.algo=beam beam.method=ParallelForward",
        "general.algo=mcmc mcmc.method=sbs",
        "general.cv=true",
        "cv.baselines=true",
        "importance.compute_importance=true",
        *(GA + f"general.fit={fit}" for fit in ("mcc", "pearson", "spearman", "mutual_information")),
        GA + "general.bias_penalty=0.1",
        GA + "cv.overfit_penalty=0.5",
        GA + "ga.random_sampling_pct=50",
        GA + "ga.forced_diversity_pct=20 ga.select_niche_pct=20",
        GA + "general.threshold_ci_n_bootstrap=1000 ga.population_size=500",
        GA + "voting.vote=true general.csv_report=true",
        GA + "voting.vote=true voting.prune_before_voting=true ga.population_size=500",
        GA + "importance.compute_importance=true",
    ],
    ("select", 2000, 60): [
        "select.fitness_function=r2",
        "select.fitness_function=bic",
        "select.model=ridge select.mutation_method=swap",
        "general.cv=true",
        "select.model=lasso select.n_gen=3",
    ],
    ("partition", 5000, 30): [
        *(f"partition.fitness={fitness}" for fitness in ("gini", "auc")),
        "partition.distance=chebyshev partition.fitness_folds=5",
        "general.cv=true",
    ],
    ("resc", 2000, 10): ["resc.classifier=false resc.export=true", "general.cv=false"],
}


def main():
    header("Task, samples × features", "Settings", "Seconds", "Peak MB")
    for (task, samples, features), variations in OPTIONS.items():
        for variation in variations:
            with tempfile.TemporaryDirectory() as folder:
                continuous = any(fit in variation for fit in ("pearson", "spearman", "mutual"))
                table = write_table(
                    task, folder, samples=samples, features=features, **({"continuous": True} if continuous else {})
                )
                timing = run(task, *table, settings=dict(setting.split("=") for setting in variation.split()))
            row(f"{task}, {samples:,} × {features:,}", f"`{variation}`", timing.seconds, timing.megabytes)
