"""The command line: a thin shell over the Python API."""

import atexit
import gc
import re
from typing import Any

import click

from mdltable.cli.cluster import COMMANDS
from mdltable.cli.collate import collate
from mdltable.cli.stemma import score, stemma
from mdltable.errors import MdltableError
from mdltable.readers.file import reporting
from mdltable.version import __version__


class _Commands(click.Group):
    """Shows what the readers found, and a fault that the user can mend without a traceback."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program.

        The objects that imports made live until it ends. Searching them for cycles, during the
        run and again on exit, would take a third of a short run.
        """
        gc.freeze()
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with reporting(not ctx.params["quiet"]):
                return super().invoke(ctx)
        except MdltableError as error:
            command = self.commands[str(ctx.invoked_subcommand)]
            raise click.ClickException(_in_options(str(error), command)) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Take the table in smaller parts.") from error


def _in_options(message: str, command: click.Command) -> str:
    """A message with its Python keywords spelt as options: header=False becomes --no-header."""
    known = {option.name: option for option in command.params if isinstance(option, click.Option)}

    def spell(match: re.Match[str]) -> str:
        option, value = known.get(match[1]), match[2] or ""
        if option is None:
            return match[0]
        if value in ("True", "False") and option.secondary_opts:
            return option.opts[-1] if value == "True" else option.secondary_opts[-1]
        return f"{option.opts[-1]} {value}".rstrip()

    return re.sub(r"(?<![\w'\"/])(\w+)=('[^']*'|True|False)?", spell, message)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mdltable")
@click.option("-q", "--quiet", is_flag=True, help="Do not say how the input was read.")
def main(quiet: bool) -> None:
    """Find stemmata and manifold clusters in incomplete tables, by minimum description length."""


for command in (collate, stemma, score, *COMMANDS):
    main.add_command(command)
