"""Tables about the main model's answers: by specimen, by taxon, and which labels look wrong."""

import numpy as np
import pandas as pd

from morpho.evaluation.data import Data
from morpho.evaluation.studies import Studies
from morpho.evaluation.trials import DECIDED, HIERARCHICAL

# A label is suspect when, averaged over the times it was held out, it is this unlikely and another
# taxon this likely. A model that saw only a few of a taxon is no judge of it.
SUSPECT_BELOW, RIVAL_ABOVE, LEAST_WITNESSES = 0.05, 0.7, 10


def held_out_answers(studies: Studies) -> pd.DataFrame:
    """One row per model, repeat and held-out specimen, on the index of the specimen's row."""
    data, keys = studies.data, ["model", "repeat", "row"]
    answers = studies.answers
    answers = answers[(answers["method"] == HIERARCHICAL) & (answers["rank"] == data.levels.finest)]
    if len(decisions := studies.decisions):
        columns = [*keys, *DECIDED]
        answers = answers.merge(decisions.loc[decisions["method"] == HIERARCHICAL, columns], "left", keys)
    answers = answers.set_index("row")
    specimens = data.rows.reindex(columns=["specimen_id", "tray", "site"]).loc[answers.index]
    return specimens.assign(
        model=answers["model"].to_numpy(),
        repeat=answers["repeat"].to_numpy() + 1,
        label=data.levels.taxa[answers["truth"]],
        taxon=np.append(data.levels.taxa.to_numpy(), [np.nan])[answers["answer"]],
        probability=answers["probability"].to_numpy(),
        label_probability=answers["truth_probability"].to_numpy(),
        right=answers["right"].to_numpy(),
        trained=answers["trained"].to_numpy(),
        scored=data.scored[answers.index],
        **{name: answers[name].to_numpy() for name in DECIDED if name in answers},
    )


def in_taxonomic_order(data: Data) -> list[str]:
    """All taxa, with relatives side by side. Each genus sorts under the fullest lineage of any member."""
    ranks = data.taxonomy.ranks[::-1]
    return sorted(
        data.levels.taxa,
        key=lambda taxon: [*(data.taxonomy.lineages[taxon].get(rank, "") for rank in ranks), taxon],
    )


def confusion_matrix(answers: pd.DataFrame, data: Data) -> pd.DataFrame:
    """Counts over all repeats: a row per label and a column per answer, both in taxonomic order."""
    scored = answers[answers["scored"]]
    used = {*scored["label"], *scored["taxon"]}
    order = pd.Index([taxon for taxon in in_taxonomic_order(data) if taxon in used], name="label")
    counts = scored.groupby(["label", "taxon"]).size().unstack(fill_value=0)
    return counts.reindex(index=order, columns=order.rename(None), fill_value=0)


def taxon_table(confusion: pd.DataFrame, data: Data) -> pd.DataFrame:
    """Every label with its specimens and trays, commonest first, and how well it was named."""
    table = (
        data.rows[data.tested].groupby("taxon").agg(specimens=("taxon", "size"), trays=("tray", "nunique"))
    )
    counts = confusion.to_numpy()
    hits, true, called = (
        pd.Series(x, confusion.index) for x in (counts.diagonal(), counts.sum(1), counts.sum(0))
    )
    mistakes = confusion.mask(np.eye(len(counts), dtype=bool), 0)
    scores = pd.DataFrame(
        {
            "precision": hits / called,
            "recall": hits / true,
            "f1": 2 * hits / (true + called),
            "most_often_taken_for": mistakes.idxmax(axis=1).where(mistakes.any(axis=1)),
        }
    )
    table = table.join(scores[true > 0]).sort_values("specimens", ascending=False, kind="stable")
    return table.reset_index()


def suspect_labels(answers: pd.DataFrame, data: Data) -> pd.DataFrame:
    """Specimens that a model which never saw them firmly takes for another taxon, most suspect first."""
    counts = data.rows["taxon"][data.learned if data.learned.any() else data.tested].value_counts()
    judged = answers[answers["trained"] & (answers["label"].map(counts) >= LEAST_WITNESSES)].dropna(
        subset="taxon"
    )
    by_row = judged.groupby(level=0)
    table = (
        by_row[["specimen_id", "tray", "label", "taxon"]]
        .first()
        .join(by_row[["probability", "label_probability"]].mean())
    )
    table = table[
        (by_row["taxon"].nunique() == 1)
        & (table["label_probability"] < SUSPECT_BELOW)
        & (table["probability"] > RIVAL_ABOVE)
    ]
    # "Amara" is not a wrong label for an Amara aenea.
    nested = data.taxonomy.contains(list(data.levels.taxa))
    pairs = tuple(data.levels.taxa.get_indexer(pd.Index(table[column])) for column in ("label", "taxon"))
    table = table[~(nested | nested.T)[pairs]]
    return table.sort_values("label_probability", kind="stable").reset_index(drop=True)
