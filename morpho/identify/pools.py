"""Local species pools: which taxa are known from which site."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from morpho.errors import MorphoError, some_of
from morpho.identify.names import implied_lineage, is_name, name_key, site_key, species_key, tidy
from morpho.identify.taxonomy import Taxonomy
from morpho.tables.reading import ALIASES, Table, TableSource, read_table

EVERYWHERE = ""
# Before looking at a specimen, a taxon is this much less likely where the pool does not list it.
_OUTSIDE_POOL = 0.02


@dataclass(frozen=True)
class SitePool:
    """One site's pool, as a model sees it."""

    allowed: np.ndarray  # one flag per taxon of the model
    untrained: list[str]  # listed species that the model cannot name
    congeners: np.ndarray  # for each taxon of the model, how many of those share its genus


@dataclass(frozen=True)
class LocalPools:
    """The pools of a table's sites, and for each specimen the position of its own."""

    pools: Sequence[SitePool]
    positions: np.ndarray

    @cached_property
    def allowed(self) -> np.ndarray:
        """(specimens, taxa): whether each taxon is in the pool of each specimen's site."""
        return np.array([pool.allowed for pool in self.pools])[self.positions]

    def caution(self, best: np.ndarray) -> np.ndarray:
        """How much a pool's untrained species raise the log-odds that each specimen is untrained.

        It grows slowly with their number, since long lists are mostly rarities.
        """
        rivals = [len(pool.untrained) / max(pool.allowed.sum(), 1) + pool.congeners for pool in self.pools]
        return np.log1p(np.log1p(rivals))[self.positions, best]


@dataclass(frozen=True)
class Pool:
    """Names by site key. Those listed without a site are under EVERYWHERE."""

    name: str
    by_site: Mapping[str, Sequence[str]]

    def local(self, taxa: Sequence[str], taxonomy: Taxonomy, sites: Iterable[object]) -> LocalPools:
        """Match the pools of the specimens' sites against a model's taxa."""
        codes, distinct = pd.factorize(pd.Series(list(sites), dtype=object).fillna(EVERYWHERE))
        named = [site for site in self.by_site if site != EVERYWHERE]
        keys = [site_key(str(site)) if named else EVERYWHERE for site in distinct]
        if named and keys == [EVERYWHERE] and len(named) == 1:
            keys = named
        if named and EVERYWHERE in keys:
            raise MorphoError(
                f"{self.name} lists taxa by site, but some specimens have no site. "
                "Name it with --site, or fill in the table's site column."
            )
        if absent := [site for site, key in zip(distinct, keys, strict=True) if key not in self.by_site]:
            raise MorphoError(
                f"{self.name} has no taxa for site {some_of(absent)}; its sites are "
                f"{some_of(site.upper() for site in named)}. Add the site, or choose one with --site."
            )
        everywhere = self.by_site.get(EVERYWHERE, ())
        pools = [_match({*self.by_site[key], *everywhere}, taxa, taxonomy) for key in keys]
        if pools and not any(pool.allowed.any() for pool in pools):
            where = f" for {some_of(distinct)}" if named and any(distinct) else ""
            raise MorphoError(
                f"{self.name} lists none of the model's taxa{where}. "
                f"It has {some_of(self.by_site[keys[0]], 3)}"
                f"; the model has {some_of(taxa, 3)}. Check the names, or classify without --pool."
            )
        return LocalPools(pools, codes)

    def allowed(self, taxa: Sequence[str], taxonomy: Taxonomy, sites: Iterable[object]) -> np.ndarray:
        """(specimens, taxa): whether each taxon is in the pool of each specimen's site."""
        return self.local(taxa, taxonomy, sites).allowed


def _match(listed: set[str], taxa: Sequence[str], taxonomy: Taxonomy) -> SitePool:
    species = {species_key(name): name for name in sorted(listed) if "species" in implied_lineage(name)}
    genera = {key.split()[0] for key in species}
    keys = {*species, *map(name_key, listed)}
    allowed = np.array([species_key(taxon) in keys or name_key(taxon) in genera for taxon in taxa])
    clades = [taxonomy.clade_keys(taxon) for taxon in taxa]
    # "Amara sp." opens the whole genus only where the pool is no more precise than that.
    detailed = genera.union(*(clade for clade, known in zip(clades, allowed, strict=True) if known))
    allowed |= [bool(clade & keys - detailed) for clade in clades]
    allowed |= (taxonomy.contains(taxa) & allowed).any(axis=1)
    trained = {species_key(taxon) for taxon in taxa}
    untrained = [name for key, name in species.items() if not {key, key.split()[0]} & trained]
    per_genus = Counter(name_key(name).split()[0] for name in untrained)
    return SitePool(allowed, untrained, np.array([per_genus[name_key(taxon).split()[0]] for taxon in taxa]))


def read_pool(source: TableSource | Pool) -> Pool:
    """Read a list of taxa, with or without a site column."""
    if isinstance(source, Pool):
        return source
    table = read_table(source, "pool", bare_list="taxon")
    headed = [column for column in table.rows.columns if not re.fullmatch(r"(?:unnamed_)?\d+", column)]
    if len(headed) == 1 and headed[0] not in ALIASES:
        # A list beside row numbers or empty cells, whose first name was taken for a header.
        names = [tidy(headed[0]).capitalize(), *table.rows[headed[0]]]
        table = Table(table.name, pd.DataFrame({"taxon": names}))
    table.require("taxon")
    rows = table.rows.reindex(columns=["site", "taxon"]).astype(object).drop_duplicates()
    by_site: dict[str, list[str]] = {}
    for site, taxon in rows.fillna({"site": EVERYWHERE}).itertuples(index=False):
        if is_name(taxon):
            by_site.setdefault(site_key(site), []).append(taxon)
    if not by_site:
        raise MorphoError(f"{table.name} lists no taxa. Give it one name per row.")
    return Pool(table.name, by_site)


def restrict(probabilities: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Share each row's probability among its allowed taxa. A row that allows none is left as it is."""
    allowed = allowed | ~allowed.any(axis=-1, keepdims=True)
    kept = np.maximum(probabilities, np.finfo(float).tiny) * allowed
    return kept / kept.sum(axis=1, keepdims=True)


def chance_outside(probabilities: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """(specimens, taxa): the chance of each taxon that the pool lacks, given that pools do miss some."""
    weighted = probabilities * np.where(allowed, 1, _OUTSIDE_POOL)
    return weighted * ~allowed / np.maximum(weighted.sum(axis=1, keepdims=True), np.finfo(float).tiny)
