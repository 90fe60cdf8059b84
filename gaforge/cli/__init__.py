"""The command line. Commands parse, call the library and print; they import it only when they run."""

import contextlib
import gc
import os
import signal
import sys

import click

from gaforge import __version__
from gaforge.cli.fbm import fbm
from gaforge.cli.init import init
from gaforge.cli.inspect import inspect
from gaforge.cli.messages import messages
from gaforge.cli.predict import evaluate, predict
from gaforge.cli.report import report
from gaforge.cli.run import run
from gaforge.cli.shortcuts import partition, resc, select, signature
from gaforge.cli.simulate import simulate
from gaforge.cli.transform import transform
from gaforge.errors import InputError

INTERRUPTED = 130


@click.group(
    commands=[
        inspect,
        run,
        signature,
        select,
        partition,
        resc,
        predict,
        evaluate,
        transform,
        fbm,
        report,
        init,
        simulate,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Example: gaforge simulate signature -o demo && gaforge signature demo/X.tsv --labels demo/y.tsv",
)
@click.version_option(__version__, "-V", "--version", prog_name="gaforge")
def gaforge() -> None:
    """Evolve small, readable models from a table."""


def invoke(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    with messages.listening():
        try:
            return gaforge.main(arguments, "gaforge", standalone_mode=False) or 0
        except click.ClickException as error:
            error.show()
        except InputError as error:
            messages.error(str(error))
        except MemoryError:
            messages.error("There is not enough memory. Use a smaller table, population or number of threads.")
        except click.Abort:
            return INTERRUPTED
    return 2


def main() -> None:
    # gaforge spreads work over its own threads; a second layer inside BLAS only competes with them.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # it would search every installed package for them
    # Imports make many objects and no garbage: frequent collections, and the last at exit, cost a tenth of a run.
    gc.set_threshold(200_000, 20, 100)
    # Outside a run there is nothing to save, and an exception raised inside an import can end in a traceback.
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: os._exit(INTERRUPTED))
    status = invoke(sys.argv[1:])
    if not {"joblib", "distributed", "matplotlib"} & sys.modules.keys():  # only these have anything to clean up
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)
