"""The `harness` command. Each module in `commands` is one subcommand, and imports its work only when it runs."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

import typer

from harness.cli import commands
from harness.errors import HarnessError, SetupError, files_at_fault
from harness.execution.stopping import sigterm_interrupts

BAD_SETUP, FAILED, INTERRUPTED = 4, 1, 2


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="The release gate for legged-robot policies.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for found in iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        if hasattr(module, "COMMANDS"):
            group = typer.Typer(help=module.__doc__, no_args_is_help=True, rich_markup_mode=None)
            for name, command in module.COMMANDS.items():
                group.command(name)(command)
            app.add_typer(group, name=found.name)
        else:
            app.command(found.name, context_settings=getattr(module, "CONTEXT", None))(module.command)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code. The codes are pytest's."""
    arguments = sys.argv[1:] if arguments is None else arguments
    atexit.register(gc.freeze)  # searching every module for garbage at exit is a tenth of a short command
    try:
        with sigterm_interrupts(), files_at_fault():
            build_app()(list(arguments) or ["--help"], prog_name="harness")
    except HarnessError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_SETUP if isinstance(error, SetupError) else FAILED
    except SystemExit as done:  # typer exits 2 on a bad option and 130 on Ctrl-C
        return {2: BAD_SETUP, 130: INTERRUPTED}.get(int(done.code or 0), int(done.code or 0))
    return 0
