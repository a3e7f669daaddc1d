"""The lineage of each taxon, and the roll-up of probabilities through it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpho.errors import MorphoError, some_of
from morpho.identify.names import UNRANKED, implied_lineage, is_name, name_key, species_key
from morpho.tables.reading import ALIASES, Table, TableSource, read_table

log = logging.getLogger(__name__)

RANKS = (
    *("species", "group", "subgenus", "genus", "subtribe", "tribe", "supertribe", "subfamily", "family"),
    *("superfamily", "infraorder", "suborder", "order", "superorder", "subclass", "class"),
    *("subphylum", "phylum"),
)
HIGHER_RANKS = RANKS[1:]
# These names are unique only within their genus.
_WITHIN_GENUS = ("group", "subgenus")

Lineage = Mapping[str, str]


@dataclass(frozen=True)
class Taxonomy:
    """For each taxon, its name at every rank that is known for it, its own rank included."""

    lineages: Mapping[str, Lineage]

    @property
    def ranks(self) -> list[str]:
        """The ranks that any taxon has, finest first."""
        present = {rank for lineage in self.lineages.values() for rank in lineage}
        return [rank for rank in RANKS if rank in present]

    def only(self, taxa: Iterable[str]) -> "Taxonomy":
        """The taxonomy of just these taxa."""
        return Taxonomy({taxon: self.lineages.get(taxon) or implied_lineage(taxon) for taxon in taxa})

    def rank_of(self, taxon: str) -> str:
        """The rank at which a taxon's own name stands."""
        lineage = self.lineages[taxon]
        own = (rank for rank in RANKS if rank in lineage and name_key(lineage[rank]) == name_key(taxon))
        # A genus shares its name with one of its subgenera.
        return next((rank for rank in own if rank not in _WITHIN_GENUS), UNRANKED)

    def names_at(self, taxa: Iterable[str], rank: str) -> np.ndarray:
        """Each taxon's name at a rank, None where it has none."""
        return np.array([self.lineages[taxon].get(rank) for taxon in taxa], dtype=object)

    def same_clade(self, taxa: Sequence[str], rank: str) -> np.ndarray:
        """(taxa, taxa): whether two taxa share their clade at a rank. False where they lack the rank."""
        names = self.names_at(taxa, rank)
        same = (names[:, None] == names) & pd.notna(names)
        if rank in _WITHIN_GENUS:
            genera = self.names_at(taxa, "genus")
            same &= genera[:, None] == genera
        return same

    def contains(self, taxa: Sequence[str]) -> np.ndarray:
        """(taxa, taxa): whether the row's taxon is a higher taxon that holds the column's."""
        above = [self.clade_keys(taxon) - {name_key(taxon)} for taxon in taxa]
        return np.array([[name_key(taxon) in keys for keys in above] for taxon in taxa], dtype=bool)

    def clade_keys(self, taxon: str) -> set[str]:
        """The name keys of the genus and all higher clades that hold a taxon."""
        lineage = self.lineages[taxon]
        return {name_key(lineage[rank]) for rank in RANKS[RANKS.index("genus") :] if rank in lineage}

    def roll_up(self, probabilities: np.ndarray, taxa: Sequence[str], rank: str) -> pd.DataFrame:
        """Sum (specimens, taxa) probabilities into one column per name at a rank."""
        codes, names = pd.factorize(self.names_at(taxa, rank), sort=True)
        return pd.DataFrame(probabilities @ (codes[:, None] == np.arange(len(names))), columns=names)


def read_taxonomy(source: TableSource) -> Table:
    """Read a table with a column per rank, and one row per taxon or per genus."""
    table = read_table(source, "taxonomy", known=RANKS, aliases={**ALIASES, "group": ("speciesgroup",)})
    if not any(rank in table.rows for rank in HIGHER_RANKS):
        raise MorphoError(
            f"{table.name} has no column for a rank. Add some, such as genus, tribe, family or order."
        )
    return table


def build_taxonomy(taxa: Iterable[str], tables: Sequence[Table] = (), given: Table | None = None) -> Taxonomy:
    """Lineages from the rank columns of `given`, then of `tables`, then from the names themselves."""
    sources = [_Lookup(table) for table in ([given] if given else []) + list(tables)]
    lineages = {}
    for taxon in taxa:
        lineage = implied_lineage(taxon)
        for source in reversed(sources):
            lineage |= source.lineage(taxon)
        if "genus" in lineage and name_key(lineage["genus"]) != name_key(taxon):
            lineage["species"] = taxon
        lineages[taxon] = lineage
    if given and (absent := [taxon for taxon in lineages if not sources[0].lineage(taxon)]):
        if len(absent) == len(lineages):
            raise MorphoError(
                f"{given.name} lists none of the labelled taxa ({some_of(absent)}). "
                "Give it a taxon or genus column that holds these names."
            )
        log.warning(f"{given.name} does not list {some_of(absent)}. Add them to give them higher ranks.")
    return Taxonomy(_as_tree(lineages))


class _Lookup:
    """What one table says about the lineage of a name."""

    def __init__(self, table: Table) -> None:
        self.name = table.name
        self.ranks = [rank for rank in HIGHER_RANKS if rank in table.rows]
        columns = [*self.ranks, *(["taxon"] if "taxon" in table.rows else [])]
        self.exact: dict[str, list[tuple[object, Lineage]]] = {}
        self.by_species: dict[str, list[tuple[object, Lineage]]] = {}
        self.by_clade: dict[str, list[Lineage]] = {}
        distinct = table.rows[columns].drop_duplicates() if self.ranks else pd.DataFrame()
        for line, row in distinct.to_dict("index").items():
            lineage = {rank: row[rank] for rank in self.ranks if is_name(row[rank])}
            if is_name(taxon := row.get("taxon", "")):
                self.exact.setdefault(name_key(taxon), []).append((line, lineage))
                self.by_species.setdefault(species_key(taxon), []).append((line, lineage))
            upper = [rank for rank in lineage if rank not in _WITHIN_GENUS]
            for start, rank in enumerate(upper):
                self.by_clade.setdefault(name_key(lineage[rank]), []).append(
                    {r: lineage[r] for r in upper[start:]}
                )

    def lineage(self, taxon: str) -> dict[str, str]:
        rows = self.exact.get(name_key(taxon)) or self.by_species.get(species_key(taxon), [])
        own: dict[str, tuple[object, str]] = {}
        for line, lineage in rows:
            # Specimens labelled with an order may each have a finer name too, which is not the order's.
            ranks = [
                rank
                for rank in lineage
                if rank not in _WITHIN_GENUS and name_key(lineage[rank]) == name_key(taxon)
            ]
            for rank, name in lineage.items():
                if ranks and RANKS.index(rank) < RANKS.index(ranks[0]):
                    continue
                first_line, first = own.setdefault(rank, (line, name))
                if name_key(first) != name_key(name):
                    raise MorphoError(
                        f"{self.name} puts {taxon} in {rank} {first} (line {first_line}) and in {name} "
                        f"(line {line}). Correct one, or rename the column if it is not a taxonomic rank."
                    )
        clade = own["genus"][1] if "genus" in own else name_key(taxon).partition(" ")[0]
        inherited = _agreed(self.by_clade.get(name_key(clade), []))
        return inherited | {rank: name for rank, (_, name) in own.items()}


def _agreed(lineages: Sequence[Lineage]) -> dict[str, str]:
    """The ranks on which all of these lineages that have them agree."""
    names: dict[str, dict[str, str]] = {}
    for lineage in lineages:
        for rank, name in lineage.items():
            names.setdefault(rank, {}).setdefault(name_key(name), name)
    return {rank: next(iter(found.values())) for rank, found in names.items() if len(found) == 1}


def _as_tree(lineages: dict[str, dict[str, str]]) -> dict[str, Lineage]:
    """Give each clade one spelling and one set of parents, so that a clade's sum misses no member."""
    for position, rank in enumerate(HIGHER_RANKS, start=1):
        clades: dict[str, list[dict[str, str]]] = {}
        for lineage in lineages.values():
            if rank in lineage:
                clades.setdefault(name_key(lineage[rank]), []).append(lineage)
        for members in clades.values():
            shared = {rank: members[0][rank]}
            for parent in () if rank in _WITHIN_GENUS else RANKS[position + 1 :]:
                names = {name_key(member[parent]): member[parent] for member in members if parent in member}
                if len(names) > 1:
                    raise MorphoError(
                        f"The {rank} {shared[rank]} is placed in more than one {parent}: "
                        f"{some_of(names.values())}. Correct the {parent} column so that it has one."
                    )
                if names:
                    (shared[parent],) = names.values()
            for member in members:
                member.update(shared)
    return {taxon: {r: found[r] for r in RANKS if r in found} for taxon, found in lineages.items()}
