from personas.cast import Cast, bad_references
from personas.schema import Persona

DESK = Persona(id="desk", name="Front Desk")
IT = Persona(id="it", name="Ida", handoff=["it", "spy", "gone"])
LONER = Persona(id="loner", name="IT", handoff=[])
SPY = Persona(id="spy", name="Spy", hidden=True)
CAST = Cast([SPY, DESK, LONER, IT])


def test_colleagues_follow_handoff_and_hidden():
    assert CAST.colleagues(DESK) == (LONER, IT)
    assert CAST.colleagues(IT) == (SPY,)
    assert CAST.colleagues(LONER) == ()


def test_the_default_is_the_named_one_or_the_first_visible():
    assert CAST.default == DESK
    assert Cast([DESK, IT], "it").default == IT


def test_an_id_wins_over_a_name():
    assert [CAST.find(word) for word in ("IT", " front desk ", "nobody")] == [IT, DESK, None]


def test_an_overlay_leaves_the_original_alone():
    edited = CAST.with_personas([Persona(id="desk", name="CoreReceiver"), Persona(id="new")])
    assert (edited.default.name, len(edited)) == ("CoreReceiver", 5)
    assert (CAST.default.name, len(CAST)) == ("Front Desk", 4)


def test_unknown_references_are_problems():
    [bad] = bad_references(Persona(id="new", handoff=["desk"], specialists=["spi"]), CAST)
    assert "`specialists` names `spi`" in bad.problem
    assert "Did you mean `spy`?" in bad.fix
