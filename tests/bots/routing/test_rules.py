from bots.routing.rules import Reading, Stage, decide
from tests.bots.routing.casts import HR, IT, persona


def decision(text, speaker, colleague, fits):
    stage = Stage(speaker=speaker, colleagues=[colleague], default=speaker.id)
    fits = dict(zip((speaker.id, colleague.id), fits, strict=True))
    reading = Reading(text=text, fits=fits, fits_in_context={}, small_talk=False, asked=False)
    return decide(stage, reading).decision


def test_a_weak_fit_to_documents_moves_a_question_but_not_a_command():
    tech, people = persona("tech", knowledge=["vpn.md"]), persona("people", knowledge=["leave.md"])
    assert decision("what is a sabbatical?", tech, people, (0.3, 0.85)) == "hand_off"
    assert decision("set a timer", tech, people, (0.3, 0.85)) == "stay"


def test_a_colleague_who_fits_but_barely_leads_does_not_make_it_nobodys_job():
    assert decision("who pays for my phone?", IT, HR, (0.98, 1.02)) == "stay"
