"""Beam search, cross-validation, the jury and the bootstrap, against Gpredomics' times."""

from benchmarks.harness import header, row, run_shipped, yardstick

# Name: changes to the shipped file, Gpredomics' time in yardsticks, and its best fit.
CASES = {
    "Beam, LimitedExhaustive": ({"general.algo": "beam"}, 32.3, 0.946),
    "Beam, ParallelForward": ({"general.algo": "beam", "beam.method": "ParallelForward"}, 59.5, 0.972),
    "Cross-validation": ({"general.cv": True}, 334.8, 0.987),
    "Vote with importance": ({"voting.vote": True, "importance.compute_importance": True}, 146.2, 0.989),
    "Bootstrap": (
        {"general.threshold_ci_n_bootstrap": 1000, "ga.population_size": 500, "ga.max_epochs": 10},
        11.7,
        0.905,
    ),
}


def main():
    unit = yardstick()
    header("Run", "Seconds", "Peak MB", "Times faster", "Best fit", "Gpredomics' fit", "Candidates")
    for name, (settings, yardsticks, their_fit) in CASES.items():
        run = run_shipped(settings)
        found = (run.summary["best"]["fit"], their_fit, f"{run.summary['evaluations']:,}")
        row(name, run.seconds, run.megabytes, yardsticks * unit / run.seconds, *found)
