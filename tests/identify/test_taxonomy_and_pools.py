import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from morpho import MorphoError
from morpho.identify.decision import Doubts, identify, lineage_columns, top_three
from morpho.identify.pools import read_pool, restrict
from morpho.identify.reliability import corrected
from morpho.identify.taxonomy import build_taxonomy, read_taxonomy

TAXA = ["Amara aenea", "Amara ovata", "Zabrus tenebrioides", "Carabus nemoralis nemoralis"]
GENERA = pd.DataFrame({"genus": ["Amara", "zabrus", "Carabus"], "tribe": ["Zabrini", "ZABRINI", None]})
TOY = build_taxonomy(TAXA, given=read_taxonomy(GENERA.assign(family="Carabidae")))
CHANCES = arrays(float, (3, 4), elements=st.floats(1e-9, 1)).map(lambda a: a / a.sum(axis=1, keepdims=True))


def allowed(names, taxa=TAXA, taxonomy=TOY):
    flags = read_pool(pd.DataFrame({"taxon": names})).allowed(taxa, taxonomy, [None])[0]
    return [taxon for taxon, flag in zip(taxa, flags, strict=True) if flag]


def test_roll_up_sums_each_clade_and_skips_a_missing_rank():
    chances = np.array([[0.3, 0.2, 0.1, 0.4]])
    assert TOY.roll_up(chances, TAXA, "tribe").iloc[0].to_dict() == {"Zabrini": pytest.approx(0.6)}
    columns = lineage_columns(chances, TAXA, TOY)
    assert [columns[rank][0] for rank in ("genus", "tribe", "family")] == ["Carabus", None, "Carabidae"]
    assert columns["genus_probability"][0] == 0.4


def test_groups_of_one_name_in_two_genera_are_two_clades():
    rows = pd.DataFrame({"taxon": TAXA, "group": ["a", "a", "a", None]})
    same = build_taxonomy(TAXA, given=read_taxonomy(rows)).same_clade(TAXA, "group")
    assert same[0].tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"taxon": [TAXA[0]] * 2, "tribe": ["A", "B"]}, r"tribe A \(line 1\) and in B \(line 2\)"),
        ({"taxon": TAXA[:2], "tribe": ["A", "B"]}, "genus Amara is placed in more than one tribe"),
        ({"taxon": ["Nebria livida"], "tribe": ["A"]}, "lists none of the labelled taxa"),
        ({"taxon": TAXA}, "no column for a rank"),
    ],
)
def test_a_faulty_taxonomy_is_refused(rows, message):
    with pytest.raises(MorphoError, match=message):
        build_taxonomy(TAXA, given=read_taxonomy(pd.DataFrame(rows)))


def test_pool_names_match_across_spellings_and_subspecies():
    assert allowed(["amara_AENEA ", "Carabus nemoralis Müller", "Nebria livida"]) == [TAXA[0], TAXA[3]]


def test_a_higher_taxon_opens_its_clade_only_if_the_pool_has_nothing_finer():
    assert allowed(["Amara sp."]) == TAXA[:2]
    assert allowed(["Amara sp.", "Amara ovata", "Carabidae spp."]) == ["Amara ovata"]
    assert allowed(["Amara sp.", "Amara plebeja", "Zabrus"]) == ["Zabrus tenebrioides"]


def test_a_listed_species_admits_the_label_of_its_genus():
    taxa = ["Amara sp.", "Nebria livida"]
    assert allowed(["Amara plebeja"], taxa, build_taxonomy(taxa)) == ["Amara sp."]


def test_each_site_has_its_own_pool():
    pool = read_pool(pd.DataFrame({"siteID": ["HARV", "wood", None], "scientificName": TAXA[:3]}))
    assert pool.allowed(TAXA, TOY, ["WOOD", "harv"]).astype(int).tolist() == [[0, 1, 1, 0], [1, 0, 1, 0]]
    with pytest.raises(MorphoError, match="no taxa for site BART"):
        pool.allowed(TAXA, TOY, ["HARV", "BART"])
    with pytest.raises(MorphoError, match="--site"):
        pool.allowed(TAXA, TOY, ["HARV", None])


def test_a_pool_that_matches_nothing_is_refused():
    with pytest.raises(MorphoError, match="none of the model's taxa"):
        allowed(["Nebria livida"])


@given(CHANCES, arrays(bool, (3, 4)))
def test_a_pool_keeps_the_odds_among_its_taxa(chances, flags):
    flags[:, :2] = True
    kept = restrict(chances, flags)
    np.testing.assert_allclose(kept.sum(axis=1), 1)
    np.testing.assert_allclose(kept[:, 0] / kept[:, 1], chances[:, 0] / chances[:, 1])
    assert not kept[~flags].any()


@given(CHANCES)
def test_probability_never_falls_on_the_way_up(chances):
    top, lineage = top_three(chances, TAXA), lineage_columns(chances, TAXA, TOY)
    assert (top["probability"] >= top["probability_2"]).all()
    assert (top["probability_2"] >= top["probability_3"]).all()
    assert (lineage["genus_probability"] >= top["probability"] - 1e-12).all()
    np.testing.assert_allclose(lineage["family_probability"], 1)


@given(CHANCES, st.floats(0.3, 3), st.floats(-3, 3))
def test_calibration_keeps_the_best_taxon(chances, slope, intercept):
    found = corrected(chances, (slope, intercept))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (found.argmax(axis=1) == chances.argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("chances", "novelty", "answer"),
    [
        ([0.97, 0.01, 0.01, 0.01], 0.0, ["Amara aenea", "species", "confident"]),
        ([0.57, 0.40, 0.02, 0.01], 0.0, ["Amara", "genus", "similar taxa"]),
        ([0.57, 0.01, 0.41, 0.01], 0.0, ["Zabrini", "tribe", "similar taxa"]),
        ([1.00, 0.00, 0.00, 0.00], 0.3, ["Carabidae", "family", "may be an untrained taxon"]),
        ([1.00, 0.00, 0.00, 0.00], 0.9, [None, None, "may be an untrained taxon"]),
    ],
)
def test_identification_is_the_finest_sure_rank(chances, novelty, answer):
    kinship = {"genus": np.array([0.3]), "tribe": np.array([0.5]), "family": np.array([0.9])}
    doubts = Doubts(np.array([novelty]), kinship, np.zeros(1), np.array([None]))
    found = identify(np.array([chances]), np.array([0]), TAXA, TOY, doubts, 0.95)
    assert [column[0] for column in found.values()] == answer


@pytest.mark.parametrize(
    "text",
    [
        "Amara aenea\nAmara ovata",
        "Amara aenea,\r\nAmara ovata,\r\n",
        "Species\nAmara aenea\n\nAmara ovata\n",
        '"","x"\n"1","Amara aenea"\n"2","Amara ovata"\n',
        "Pool of 2024\nscientificName;n\nAmara aenea;3\nAmara ovata;1\n",
    ],
)
def test_pool_files_as_people_save_them(text, tmp_path):
    (path := tmp_path / "pool.csv").write_text(text)
    assert read_pool(path).allowed(TAXA, TOY, [None]).tolist() == [[True, True, False, False]]
