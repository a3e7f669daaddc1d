"""Options that several commands share."""

import click

from morpho.tables.run import DEFAULT_OUT

out_option = click.option(
    "-o", "--out", default=DEFAULT_OUT, show_default=True, metavar="DIR", help="The run folder."
)
