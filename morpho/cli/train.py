"""morpho train"""

from typing import Any

import click

from morpho.cli.options import labels_option, out_option, taxonomy_option


@click.command()
@click.argument("table", required=False)
@labels_option
@taxonomy_option
@click.option(
    "--algorithm",
    type=click.Choice(["auto", "lda", "knn", "nb", "rf", "mlp"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto is the most accurate; the others are those of Blair et al. (2020).",
)
@click.option(
    "--features",
    type=click.Choice(["full", "paper"], case_sensitive=False),
    default="full",
    show_default=True,
    help="Every descriptor in the table, or only the paper's 34 per view.",
)
@click.option("--covariates", default="", metavar="A,B", help="Other columns to learn from, such as date.")
@click.option(
    "--min-specimens", default=1, show_default=True, metavar="N", help="Leave out taxa with fewer than N."
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For the random choices.")
@out_option
def train(**options: Any) -> None:
    """Learn to identify from named specimens.

    TABLE holds their measurements, and is the run folder's specimens.csv by default. Names come
    from labels.csv or from the table's taxon column. Writes model.morpho.

    \b
    Examples:
      morpho train
      morpho train old_survey.csv --taxonomy taxa.csv
    """
    from morpho.identify import training

    training.train(**options)
