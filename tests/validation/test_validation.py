import json
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import wait_until
from scipy import stats

from gaforge.parallel import Workers
from gaforge.stats.design import Design
from gaforge.targets import Prediction, of_classes
from gaforge.validation import intervals

GAFORGE = [sys.executable, "-m", "gaforge"]
SMALL_STABLE = {"stable.resamples": 2, "stable.searches": 5, "stable.k_max": 5, "general.language": "ter"}


def outputs(folder):
    """All but what tells of the time and place of a run."""
    files = {path.name: path.read_text() for path in folder.iterdir() if path.name != "param.yaml"}
    return files | {"summary.json": json.loads(files["summary.json"]) | {"seconds": None}}


@pytest.fixture
def subjects(cli):
    """Three samples from each of 40 subjects, whose class has nothing to do with their features."""
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(40), 3)
    frame = pd.DataFrame(np.exp(rng.normal(size=(40, 60))[subject] + rng.normal(size=(120, 60)) / 5)).add_prefix(
        "taxon"
    )
    frame = frame.assign(subject=[f"p{number}" for number in subject], label=subject % 2)
    frame.to_csv("subjects.csv", index_label="sample")
    return frame


def test_grouping_brings_repeated_subjects_to_chance(cli, subjects):
    command = ["signature", "subjects.csv", "--repeats=3", "--threads=1", "--set=stable.resamples=3"]
    assert cli.run(*command, "--group-by=none").summary["cv"]["auc"] > 0.75
    run = cli.run(*command, settings={"data.holdout_ratio": 0.2})
    assert run.summary["cv"]["auc"] == pytest.approx(0.5, abs=0.15)
    assert "cannot be told from chance" in run.err
    predictions = run.table("predictions.csv").assign(subject=lambda table: table["sample"] // 3)
    assert predictions.query("split != 'out-of-fold'").groupby("subject").split.nunique().max() == 1
    assert predictions.groupby(["subject", "repeat"]).fold.nunique().max() == 1
    assert run.summary["n_test"] == 24


@pytest.mark.parametrize("task", ["select", "partition", "resc"])
def test_every_task_is_validated_by_site_with_baselines_and_permutations(cli, simulated, task):
    frame = pd.read_csv(simulated(task, samples=180, features=5) / "data.csv")
    frame.assign(site=np.resize(["north", "south"], 180)).to_csv("sites.csv", index=False)
    quick = {
        "select": {},
        "partition": {"partition.refine": 0},
        "resc": {"resc.variants": "GA1", "resc.model": "single"},
    }
    settings = quick[task] | {"cv.leave_one_group_out": True}
    run = cli.run(
        task, "sites.csv", "--group-by=site", "--baselines", "--permutations=3", "--threads=1", settings=settings
    )
    held = run.table("predictions.csv").query("split == 'out-of-fold'")
    assert held.fold.tolist() == [1, 2] * 90
    assert run.summary["permutation"]["p_value"] == 1 / 4
    metric, estimate = next(iter(run.summary["cv"].items()))
    assert run.summary["cv_intervals"][metric][0] < estimate < run.summary["cv_intervals"][metric][1]
    assert run.summary["baselines"]["random_forest"][metric] > 0.5
    assert "lasso" in set(run.table("folds.csv").model)


def test_annotations_alone_expose_a_confounder(cli, signature, cohort):
    y = pd.read_csv(cohort / "y.tsv", sep="\t")
    y.assign(age=np.where(y["class"] == "case", 65, 40) + np.arange(120) % 9, ward="A").to_csv("meta.csv", index=False)
    signature[3] = "meta.csv"
    run = cli.run(*signature, "--baselines", "--threads=1", settings={"cv.outer_folds": 2})
    assert run.summary["baselines"]["annotations"]["auc"] == 1
    assert "annotations alone" in run.err
    shares = run.table("stability.csv").share_of_folds
    assert shares.sum() == pytest.approx(run.summary["stability"]["mean_k"])


def test_p_values_on_shuffled_labels_are_about_uniform(cli, simulated):
    found = []
    for seed in range(30):
        folder = simulated("signature", samples=40, features=15, effect=0, seed=seed)
        settings = SMALL_STABLE | {"cv.outer_folds": 2, "general.data_type": "log"}
        run = cli.run(
            "signature",
            folder / "X.tsv",
            "--labels",
            folder / "y.tsv",
            "--permutations=9",
            "--threads=1",
            settings=settings,
        )
        found.append((run.summary["cv"]["auc"], run.summary["permutation"]["p_value"]))
    aucs, p_values = np.transpose(found)
    assert aucs.mean() == pytest.approx(0.5, abs=0.05)
    assert stats.kstest(p_values - 0.05, "uniform").pvalue > 0.02


def test_the_auc_interval_covers_and_is_never_a_point():
    rng, y, covered = np.random.default_rng(0), np.repeat([0.0, 1.0], 15), []
    for _ in range(300):
        prediction = Prediction(score := rng.normal(size=30) + 1.5 * y, (score > 0.7) * 1.0)
        target = of_classes(y, ["0", "1"])
        low, high = intervals.of_test_set(target, prediction, target.measure(prediction), rng, Design())["auc"]
        covered.append(low <= stats.norm.cdf(1.5 / 2**0.5) <= high)
    assert 0.93 <= np.mean(covered) < 1
    assert 0.8 < intervals.of_folds(target, [{"auc": 1.0}] * 5, 5, np.array([15, 15]))["auc"][0] < 0.95


def test_processes_give_the_same_results_as_one_thread(cli, signature):
    settings = {"cv.outer_folds": 2, "cv.baselines": True}
    one, two = (cli.run(*signature, "--threads", threads, settings=settings) for threads in (1, 2))
    assert outputs(one.folder) == outputs(two.folder)


def test_threads_stand_in_where_processes_cannot_start(monkeypatch):
    def refuse():
        raise OSError("read-only file system")

    monkeypatch.setattr("multiprocessing.Semaphore", refuse)
    monkeypatch.setenv("JOBLIB_MULTIPROCESSING", "1")
    found = Workers(2, processes=True).as_finished(lambda shared, item: (shared * item, os.getpid()), 2, [3, 4])
    assert sorted(found) == [(0, (6, os.getpid())), (1, (8, os.getpid()))]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def checkpoints(folder, kind):
    return list(folder.glob(f".unfinished/{kind}*.npz"))


def test_a_cluster_gives_the_local_results_also_when_a_worker_dies(cli, signature, tmp_path):
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local_only = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    cluster = [subprocess.Popen([*dask, "scheduler", f"--port={port}", *local_only], **quiet)]
    try:
        cluster += [
            subprocess.Popen([*dask, "worker", address, "--nthreads=1", "--no-nanny", *local_only], **quiet)
            for _ in range(2)
        ]
        command = [*signature, "--repeats=3", "--permutations=9"]
        expected = outputs(cli.run(*command).folder)
        from distributed import Client

        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        assert outputs(cli.run(*command, "--scheduler", address).folder) == expected
        with subprocess.Popen([*GAFORGE, *command, "--scheduler", address, "-o", "out"], **quiet) as run:
            wait_until(lambda: checkpoints(tmp_path / "out", "fold"), run)
            cluster[1].kill()
            assert len(checkpoints(tmp_path / "out", "fold")) < 60
            assert run.wait(120) == 0
        assert outputs(tmp_path / "out") == expected
    finally:
        for process in cluster:
            process.kill()
            process.wait()


def test_an_unreachable_scheduler_is_named(cli, signature):
    assert "no Dask scheduler answers" in cli.refusal(*signature, "--cv", "--scheduler", f"127.0.0.1:{free_port()}")


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_validation_resumes_to_the_same_results(cli, signature, tmp_path, sent):
    command = [*signature, "--repeats=20"]
    with subprocess.Popen(
        [*GAFORGE, *command, "-o", "out"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as run:
        wait_until(lambda: len(checkpoints(tmp_path / "out", "fold")) > 3, run)
        run.send_signal(sent)
    assert run.returncode in (130, -signal.SIGKILL)
    assert "--resume" in cli.refusal(*command, "-o", "out")
    assert "general.seed" in cli.refusal(*command, "-o", "out", "--resume", "--seed=5")
    assert "the data" in cli.refusal(*command, "-o", "out", "--resume", "--set=data.ignore=taxon_01")
    assert "Resuming" in cli.ok(*command, "-o", "out", "--resume", "--threads=1").err
    assert outputs(tmp_path / "out") == outputs(cli.run(*command).folder)


@pytest.mark.parametrize("task", ["signature", "select", "partition", "resc"])
def test_a_search_resumes_from_its_last_generation(cli, signature, simulated, monkeypatch, task):
    from gaforge.evolution import context, loop

    command = signature if task == "signature" else [task, simulated(task, features=6, samples=200) / "data.csv"]
    command += {"resc": ["--no-classifier", "--variants=GA1"], "partition": ["--pop-size=6"]}.get(task, [])
    expected, real_rng = outputs(cli.run(*command).folder), context.Context.rng

    def die_in_generation_3(self, *name):
        if name == ("generation", 3):
            raise KeyboardInterrupt
        return real_rng(self, *name)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
        patch.setattr(context.Context, "rng", die_in_generation_3)
        assert cli(*command, "-o", "out").status == 130
    assert "Resuming a search" in cli.ok(*command, "-o", "out", "--resume").err
    assert outputs(cli.folder / "out") == expected
