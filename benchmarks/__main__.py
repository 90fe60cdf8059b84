import importlib
import os
import sys

NAMES = [
    "ga",
    "workflow",
    "select",
    "likelihood",
    "resc",
    "resc_classifier",
    "partition",
    "mixed",
    "processors",
    "stable",
    "suite",
    "planted",
    "confounding",
    "searches",
    "scale",
    "options",
    "null",
    "reading",
    "sparse",
    "startup",
]

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

from benchmarks.harness import Unavailable  # noqa: E402

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"No benchmark is named {name}. There are: {', '.join(NAMES)}.")
    print(f"\n## {name}", flush=True)
    try:
        importlib.import_module(f"benchmarks.{name}").main()
    except Unavailable as reason:
        print(f"Skipped: {reason}")
