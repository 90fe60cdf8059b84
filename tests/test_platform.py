"""What gaforge asks of numba, of the process and of the installation."""

import ast
import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from conftest import ROOT

from gaforge import parallel

DOUBLE = """
from gaforge.jit import helper, kernel, shared

@shared
def add(a, b):
    return a + b

@helper
def twice(x):
    return add(x, x)

@kernel
def double(x):
    return twice(x)
"""


def doubled(folder, prelude=""):
    """In a process of its own: the kernel's result, and whether it came from the cache."""
    if not (folder / "double.py").exists():
        (folder / "double.py").write_text(DOUBLE)
    script = f"{prelude}\nfrom double import double\nprint(double(2), sum(double.stats.cache_hits.values()))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    return subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment, text=True).split()


@pytest.mark.parametrize(("suffix", "share"), [("nbi", 0), ("nbc", 0.5)])
def test_a_damaged_compile_cache_is_rebuilt(tmp_path, suffix, share):
    doubled(tmp_path)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert [doubled(tmp_path), doubled(tmp_path)] == [["4", "0"], ["4", "1"]]


RENAMING = """
import inspect
from numba.core import caching, cpu
source = inspect.getsource(caching)
exec(source.replace("_load_overload", "_loader").replace("_index_key", "_key"), vars(caching))
import numba.core.dispatcher
numba.core.dispatcher.FunctionCache = caching.FunctionCache
del cpu.CPUTargetOptions
"""


def test_a_numba_with_other_private_names_still_compiles_and_caches(tmp_path):
    assert [doubled(tmp_path, RENAMING), doubled(tmp_path, RENAMING)] == [["4", "0"], ["4", "1"]]


def test_importing_every_module_changes_nothing_in_the_process():
    script = """
import csv, gc, importlib, logging, os, pkgutil, signal, sys, warnings
import h5py, matplotlib.figure, numba.core.event, numpy, polars, pyarrow.parquet, sklearn.feature_selection, yaml

def state():
    listeners = {kind: len(own) for kind, own in numba.core.event._registered.items() if own}
    return repr([
        listeners, dict(os.environ), warnings.filters, logging.root.handlers, logging.getLogger("gaforge").handlers,
        signal.getsignal(signal.SIGINT), gc.get_threshold(), csv.field_size_limit(), numpy.geterr(), sys.excepthook,
        yaml.SafeLoader.yaml_constructors, yaml.SafeDumper.yaml_representers, matplotlib.rcParams["font.size"],
    ])

before = state()
import gaforge
for module in pkgutil.walk_packages(gaforge.__path__, "gaforge."):
    if module.name != "gaforge.__main__":
        importlib.import_module(module.name)
print(state() == before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_every_imported_package_is_declared():
    imported = set()
    for path in (ROOT / "gaforge").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {
        re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + project["optional-dependencies"]["dask"]
    }
    owners = importlib.metadata.packages_distributions()
    third_party = imported - sys.stdlib_module_names - {"gaforge"}
    assert "numba" in third_party
    assert [
        name for name in third_party if not declared & {owner.lower().replace("_", "-") for owner in owners[name]}
    ] == []


@pytest.mark.parametrize(("quota", "cores"), [("250000 100000", 3), ("max 100000", 64), ("-1 100000", 64)])
def test_threads_follow_a_containers_quota(cli, monkeypatch, quota, cores):
    Path("cpu.max").write_text(quota)
    monkeypatch.setattr(parallel, "_QUOTA_FILES", [["cpu.max"]])
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert parallel.usable_cores() == cores
