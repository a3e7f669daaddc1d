"""How an evaluation keeps test specimens away from training, and how it says so."""

from dataclasses import dataclass

import numpy as np

from morpho.errors import MorphoError
from morpho.evaluation.data import Data
from morpho.evaluation.duplicates import find_individuals, linked
from morpho.evaluation.splits import PAPER_TEST_SHARE, Split, given_split, grouped_folds, random_splits
from morpho.identify.grouping import group_codes
from morpho.identify.names import site_key
from morpho.tables.reading import column_name


@dataclass(frozen=True)
class Plan:
    """`individuals` and `groups` have a code for each row. `method` is a few sentences for the reader."""

    splits: list[Split]
    individuals: np.ndarray
    groups: np.ndarray
    group: str
    method: str


def _column(data: Data, header: str, option: str) -> str:
    column = column_name(header)
    if column not in data.rows or data.rows[column][data.tested].isna().all():
        raise MorphoError(f"{data.name} has no values in a column '{header}'. Correct {option}.")
    return column


def _groups(data: Data, column: str) -> np.ndarray:
    cells = data.rows[column]
    if (empty := cells.isna() & data.tested).any():
        raise MorphoError(
            f"{data.name} gives no {column} for {data.rows['specimen_id'][empty].iloc[0]}, so "
            "it is unknown what "
            "to hold out with it. Fill that in, or choose another --group."
        )
    return group_codes(cells.map(lambda cell: site_key(str(cell)), na_action="ignore"))


def make_plan(
    data: Data, protocol: str, group: str, individual: str | None, folds: int, repeats: int, seed: int
) -> Plan:
    """Split the data as the protocol says, or by table where there are two."""
    group = _column(data, group, "--group")
    individuals = find_individuals(
        data.rows, data.name, individual and _column(data, individual, "--individual")
    )
    groups = linked(_groups(data, group), individuals)
    times = "" if repeats == 1 else f", {repeats} times over"
    copies = len(individuals) - len(np.unique(individuals))
    kept_together = f" {copies} rows repeat another's specimen, and stayed on its side." if copies else ""
    if not (data.learned & data.tested).any():
        splits = [given_split(data, individuals)]
        method = (
            f"Trained on one table and tested on {data.name}, over the taxa that they share."
            if data.learned.any()
            else f"Saved models were tested on {data.name}. The figures hold only if they were "
            "not trained on it."
        )
        if dropped := data.tested.sum() - len(splits[0].test):
            method += f" {dropped} test rows repeat a training specimen, and were left out."
    elif protocol == "paper":
        splits = random_splits(data, individuals, repeats, seed)
        method = (
            f"The protocol of Blair et al. (2020): {PAPER_TEST_SHARE:.0%} of the specimens were held out at "
            f"random{times}. Tray-mates of the test specimens are trained on, so new trays will do worse."
            f"{kept_together}"
        )
    elif len(np.unique(groups)) < 2:
        raise MorphoError(
            f"The named specimens of {data.name} are all of one {group}"
            f"{', or of copies of it' if copies else ''}, so none can be held out whole. Name "
            "some of another, "
            "or use --group specimen_id, which gives figures that are too good."
        )
    else:
        splits = grouped_folds(data, groups, folds, repeats, seed)
        method = (
            f"Each specimen was named by a model that saw nothing of its {group}: {len(np.unique(groups))} "
            f"groups in {len(splits) // repeats} folds{times}.{kept_together}"
        )
    return Plan(splits, individuals, groups, group, method)
