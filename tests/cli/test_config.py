import pytest

from gaforge.config import load_config
from gaforge.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load_text(text, **overrides):
        (tmp_path / "p.yaml").write_text(text)
        return load_config(str(tmp_path / "p.yaml"), overrides)

    return load_text


def test_all_mistakes_come_together_with_lines_and_suggestions(load):
    with pytest.raises(InputError) as caught:
        load(
            "general:\n  fit: aucc\n  sead: 1\nga:\n  k_min: 9\n  k_max: 3\n  population_size: many\nvotin:\n  vote: 1\n"
        )
    message = str(caught.value)
    for part in ("5 mistakes", "line 2: general.fit", "'auc'", "line 3: general.sead", "'seed'", "line 5: ga.k_min"):
        assert part in message
    assert "line 7: ga.population_size" in message
    assert "'voting'" in message


def test_gpredomics_spellings_and_yaml_traps(load):
    config = load(
        "general:\n  epsilon: 1e-4\n  language: Binary, TER\n  data_type: z\ncv:\n"
        "data:\n  classes: [no, on]\n  n_validation_samples: 0\n  sample_annotations:\n"
        "beam:\n  kmax : 7\n  method: incremental\n  fbm_ci_method: blaise\nexperimental:\n"
    )
    assert config.general.data_type_epsilon == 1e-4
    assert (config.general.language, config.general.data_type) == (["bin", "ter"], ["zscore"])
    assert config.data.classes == ["no", "on"]
    assert (config.beam.k_stop, config.beam.method, config.beam.fbm_ci_method) == (
        7,
        "ParallelForward",
        "wald_continuity",
    )
    assert config.cv.cv_fbm_ci_method == config.voting.fbm_ci_method == "wilson"


def test_only_a_file_without_a_task_gets_gpredomics_holdout_and_niche(load):
    old, new = load("general:\n  seed: 0\n"), load("general:\n  task: signature\n")
    assert (old.data.holdout_ratio, old.general.language, old.general.data_type) == (0.2, ["bin"], ["raw"])
    assert (old.general.seed, old.general.algo) == (0, "ga")
    assert (new.data.holdout_ratio, len(new.general.language), len(new.general.data_type)) == (0, 4, 3)


def test_overrides_win_and_paths_are_found_beside_the_file(load, tmp_path):
    (tmp_path / "beside.tsv").touch()
    config = load("ga:\n  kmax: 5\ndata:\n  X: beside.tsv\n", **{"ga.k_max": "9"})
    assert (config.ga.k_max, config.data.X) == (9, str(tmp_path / "beside.tsv"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("general:\n  seed: 1\n  seed: 2\n", "twice"),
        ("general:\n\tseed: 1\n", "line 2"),
        ("seed: 1\n", "general.seed"),
        ("", "no sections"),
        ("a: &a [*a]\n", "nests"),
        ("[" * 5000, "nests"),
        ("#" * 1_100_000, "limit"),
        ("general:\n  gpu: true\ngpu:\n  fallback_to_cpu: false\n", "CPU"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_name_the_cause(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_gpredomics_inert_keys_and_silence_are_accepted(cli, cohort):
    keys = "general:\n  log_level: off\n  gpu: true\ngpu:\n  memory_policy: Strict\nga:\n  max_epochs: 1\n  population_size: 50\n"
    (cli.folder / "p.yaml").write_text(f"{keys}data:\n  X: {cohort}/X.tsv\n  y: {cohort}/y.tsv\n")
    run = cli.run("run", "p.yaml")
    assert (run.err, "gpu" in (run.folder / "param.yaml").read_text()) == ("", False)
