"""The command line: a thin shell over the Python API."""

import atexit
import gc
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from mdltable.cli import cluster, stemma
from mdltable.cli.collate import collate
from mdltable.cli.wording import in_options
from mdltable.errors import MdltableError
from mdltable.readers.file import log, reporting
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
            with reporting(not ctx.params["quiet"]), self._reworded_notes(ctx):
                return super().invoke(ctx)
        except MdltableError as error:
            raise click.ClickException(self._reworded(str(error), ctx)) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Take the table in smaller parts.") from error

    def _reworded(self, message: str, ctx: click.Context) -> str:
        return in_options(message, self.commands[str(ctx.invoked_subcommand)])

    @contextmanager
    def _reworded_notes(self, ctx: click.Context) -> Iterator[None]:
        """The log and warnings name options too, and no line of source. None is told twice."""
        told = set()

        def reword(record: logging.LogRecord) -> bool:
            record.msg, record.args = self._reworded(record.getMessage(), ctx), ()
            new = record.msg not in told
            told.add(record.msg)
            return new

        log.addFilter(reword)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
                yield
        finally:
            log.removeFilter(reword)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mdltable")
@click.option("-q", "--quiet", is_flag=True, help="Do not say how the input was read.")
def main(quiet: bool) -> None:
    """Find stemmata and manifold clusters in incomplete tables, by minimum description length."""


for command in (collate, *stemma.COMMANDS, *cluster.COMMANDS):
    main.add_command(command)
