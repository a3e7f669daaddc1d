import pytest
from hypothesis import given
from hypothesis import strategies as st

from morpho.identify.names import implied_lineage, name_key, near_miss, species_key, usual_spellings


@pytest.mark.parametrize(
    "spelling",
    [
        "AMARA AENEA",
        " amara  aenea ",
        "Amara_aenea",
        "Amara\u00a0aenea",
        "Amara.aenea",
        "Amara (Amara) aenea",
        "Amara aenea (De Geer, 1774)",
        "Amara aenea De Geer 1774",
        "Amara aenea aenea",
    ],
)
def test_spellings_of_one_name_match(spelling):
    assert name_key(spelling) == name_key("Amara aenea")


@pytest.mark.parametrize(
    "pair",
    [("Amara sp. A", "Amara sp. B"), ("Amara sp1", "Amara sp2"), ("Amara morph Black", "Amara morph Red")],
)
def test_morphospecies_stay_apart(pair):
    assert species_key(pair[0]) != species_key(pair[1])
    assert near_miss(pair[0], pair) is None


def test_subspecies_are_two_labels_of_one_species():
    first, second = "Dicaelus furvus carinatus", "Dicaelus furvus"
    assert name_key(first) != name_key(second)
    assert species_key(first) == species_key(second)


@pytest.mark.parametrize(
    ("name", "lineage"),
    [
        ("amara aenea", {"species": "amara aenea", "genus": "Amara"}),
        ("Amara sp.", {"genus": "Amara"}),
        ("Amara sp. 2", {"species": "Amara sp. 2", "genus": "Amara"}),
        ("Carabidae spp.", {"family": "Carabidae"}),
        ("Coleoptera sp.", {"order": "Coleoptera"}),
        ("Acari", {}),
        ("sp 1", {"species": "sp 1"}),
    ],
)
def test_what_a_name_implies(name, lineage):
    assert implied_lineage(name) == lineage


def test_a_slip_is_suggested_but_a_similar_species_is_not():
    assert near_miss("Pterostichus melanrius", ["Pterostichus melanarius"]) == "Pterostichus melanarius"
    assert near_miss("Pterostichus coracinus", ["Pterostichus corvinus"]) is None


@given(st.lists(st.text("aA _b", min_size=1, max_size=5)))
def test_each_taxon_gets_one_of_its_own_spellings(names):
    usual = usual_spellings(names)
    assert all(name_key(name) == name_key(usual[name]) for name in names)
    assert len(set(usual.values())) == len(set(map(name_key, names)))
