"""Full disks, signals, crowds and oversized input."""

import gzip
import json
import os
import resource
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from conftest import wait_until

from gaforge import files
from gaforge.config.common import Data
from gaforge.errors import InputError
from gaforge.io import raw
from gaforge.io.readers import read_table

GAFORGE = [sys.executable, "-m", "gaforge"]


def capped(limit, size, *arguments, **options):
    return subprocess.run(
        [*GAFORGE, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
        text=True,
        stderr=subprocess.PIPE,
        timeout=120,
        **options,
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_full_disk_leaves_the_old_results_whole(cli, signature):
    run = cli.run(*signature)
    before = contents(run.folder)
    done = capped(
        resource.RLIMIT_FSIZE, 8000, *signature, "--seed=1", "-o", run.folder, "--force", stdout=subprocess.DEVNULL
    )
    assert (done.returncode, "cannot be written" in done.stderr) == (2, True)
    assert contents(run.folder) == before


def test_full_or_closed_output_still_saves_the_run(cli, signature):
    expected = cli.run(*signature).out
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full:
        for name, stream, status in (("full", full, 2), ("closed", writer, 0)):
            done = subprocess.run([*GAFORGE, *signature, "-o", name], stdout=stream, stderr=stream)
            assert (done.returncode, (cli.folder / name / "results.csv").read_text()) == (status, expected)
    os.close(writer)


def test_sigterm_at_any_moment_leaves_a_whole_run_or_none(cli, signature, cohort):
    command = [
        *GAFORGE,
        *signature,
        "--cv",
        "--report",
        "--set=importance.compute_importance=true",
        "--set=voting.vote=true",
    ]
    start = time.monotonic()
    subprocess.run([*command, "-o", "whole"], check=True, capture_output=True)
    seconds = time.monotonic() - start
    for moment in range(1, 10, 2):
        folder = cli.folder / f"out{moment}"
        with subprocess.Popen(
            [*command, "-o", folder], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            time.sleep(seconds * (moment / 10) ** 1.5)
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=120)[1]
        assert process.returncode in (0, 130, -signal.SIGTERM)
        if folder.exists() and contents(folder):
            assert set(json.loads((folder / "summary.json").read_text())["files"]) <= set(contents(folder))
            assert cli.ok("predict", folder, cohort / "X.tsv").out.count("\n") == 121


def test_waiting_for_input_can_be_interrupted(cli):
    with subprocess.Popen([*GAFORGE, "select", "-", "-o", "out"], stdin=subprocess.PIPE) as process:
        wait_until((cli.folder / "out/.unfinished").exists, process)
        time.sleep(0.3)
        process.terminate()
        assert process.wait(20) == 130
    assert not (cli.folder / "out").exists()


def test_twenty_jobs_in_one_directory_keep_their_own_results(cli, simulated):
    command = [*GAFORGE, "select", simulated("select") / "data.csv", "-q", "--threads=1"]
    cli.run(*command[3:])
    shared = ["-o", "contested"]
    jobs = [
        subprocess.Popen(
            [*command, f"--seed={seed}", *(shared if seed >= 20 else [])],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        for seed in range(24)
    ]
    printed = [job.communicate()[0] for job in jobs]
    assert sorted(job.returncode for job in jobs) == [0] * 21 + [2] * 3
    folders = [*cli.folder.glob("runs/*"), cli.folder / "contested"]
    assert len(folders) == 21
    for folder in folders:
        assert (folder / "results.csv").read_bytes() == printed[
            json.loads((folder / "summary.json").read_text())["seed"]
        ]


OVERSIZED = {
    "ga.population_size": ["--set=ga.population_size=1000000000"],
    "coefficients": ["--set=ga.population_size=1000000", "--set=ga.k_max=0", "--set=data.feature_maximal_adj_pvalue=1"],
    "combinations": ["--algo=beam", "--set=beam.k_start=8", "--set=data.feature_maximal_adj_pvalue=1"],
}


@pytest.mark.parametrize("cause", OVERSIZED)
def test_oversized_searches_are_refused_within_a_memory_cap(cli, simulated, cause):
    folder = simulated("signature", samples=60, features=900)
    done = capped(
        resource.RLIMIT_DATA,
        2**30,
        "signature",
        folder / "X.tsv",
        "--labels",
        folder / "y.tsv",
        "--algo=ga",
        "--threads=1",
        *OVERSIZED[cause],
    )
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(("rare", "cause"), [(10_001, "minority rows"), (9000, "resampled table")])
def test_too_many_pairs_are_refused_within_a_memory_cap(cli, rare, cause):
    pd.DataFrame({"x": [0.5, 1.5] * 20_000, "class": [1] * rare + [0] * (40_000 - rare)}).to_csv("big.csv", index=False)
    done = capped(resource.RLIMIT_DATA, 2**30, "resc", "big.csv", "--export")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_oversized_files_are_refused(cli, monkeypatch):
    with open("huge.csv", "w") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    assert "limit" in capped(resource.RLIMIT_DATA, 2**30, "select", "huge.csv").stderr
    (cli.folder / "bomb.yaml").write_bytes(gzip.compress(bytes(50_000_000)))
    assert "limit" in cli.refusal("run", "bomb.yaml")
    monkeypatch.setattr(raw, "MAX_CELLS", 100)
    (cli.folder / "long.csv").write_text("a,b\n" + "1,2\n" * 99)
    with pytest.raises(InputError, match="limit"):
        read_table("long.csv", Data())
