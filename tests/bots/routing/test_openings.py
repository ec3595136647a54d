from tests.bots.routing.casts import HR, IT, OFFICE, Member, persona


async def test_a_request_goes_to_the_persona_whose_job_it_is(any_embedder):
    member = await Member.meets(any_embedder, OFFICE, IT, HR)
    assert await member.says("how do I reset my password?", to="office") == "it"
    assert await member.says("How many sick days do I get?", to="it") == "hr"
    assert await member.says("the vpn is down", to="it") == "stay"
    assert await member.says("best pizza dough?", to="it") == "nobody"


async def test_embeddings_find_a_request_that_shares_no_word_with_the_scope(embedder):
    member = await Member.meets(embedder, OFFICE, IT, HR)
    assert await member.says("maternity allowance?", to="office") == "hr"


async def test_the_route_shows_the_best_fits_and_a_reason(embedder):
    member = await Member.meets(embedder, OFFICE, IT, HR)
    route = await member.route("I forgot my password", to="hr")
    assert next(iter(route.scores)) == "it"
    assert route.scores["it"] > 1 > route.scores["hr"]
    assert route.reason == "fits a colleague best"


async def test_small_talk_and_messages_without_words_stay(any_embedder):
    member = await Member.meets(any_embedder, OFFICE, IT, HR)
    for text in ("who are you?", "can you help me?", "ok", "", "🎉", "???", "42"):
        assert await member.says(text, to="office") == "stay", text


async def test_small_talk_moves_to_a_persona_whose_job_it_is(embedder):
    host = persona("host", "who are you", "how are you doing", "what can you do for me", "tell me a joke")
    member = await Member.meets(embedder, IT, host)
    assert await member.says("who are you?", to="it") == "host"


async def test_a_cast_about_everyday_subjects_is_not_taken_for_strays(embedder):
    member = await Member.meets(
        embedder,
        IT,
        persona("garden", description="Gardening, plants and trees.", out_of_scope="All else."),
        persona(
            "animals", "why do dogs bark", "what do cats eat", "how long do whales live", "do bees sleep"
        ),
    )
    assert await member.says("My tomato plants have yellow leaves", to="it") == "garden"
    assert await member.says("Why do cats purr?", to="it") == "animals"


async def test_out_of_scope_text_is_not_learned_as_a_job(any_embedder):
    it = persona("it", *IT.scope.examples, out_of_scope="Pension contributions belong to payroll.")
    member = await Member.meets(any_embedder, OFFICE, it)
    assert await member.says("pension contributions", to="office") == "nobody"


async def test_a_tie_between_colleagues_is_a_choice_unless_the_speaker_is_one(any_embedder):
    twins = [persona(id, "reset my password", "unlock my account") for id in ("north", "south")]
    member = await Member.meets(any_embedder, OFFICE, *twins)
    route = await member.route("please reset my password", to="office")
    assert (route.decision, set(route.personas)) == ("choose", {"north", "south"})
    assert await member.says("please reset my password", to="south") == "stay"


async def test_a_teammate_wins_a_tie(any_embedder):
    twins = [persona(id, "reset my password", "unlock my account", team=id) for id in ("north", "south")]
    member = await Member.meets(any_embedder, OFFICE.model_copy(update={"team": "south"}), *twins)
    assert await member.says("please reset my password", to="office") == "south"


async def test_a_persona_who_is_no_candidate_is_never_named(any_embedder):
    member = await Member.meets(any_embedder, OFFICE, IT, HR)
    route = await member.route("my vpn keeps dropping", to="office", candidates=["hr"])
    assert route.decision == "nobody"
    assert "it" not in (*route.personas, *route.scores)
    assert await member.is_passed_on("my vpn keeps dropping", by="office", candidates=["hr"]) is None


async def test_a_persona_with_no_scope_takes_any_subject_unless_a_colleague_clearly_fits(any_embedder):
    member = await Member.meets(any_embedder, persona("pal"), IT)
    assert await member.says("best pizza dough?", to="pal") == "stay"
    assert await member.says("my laptop will not boot", to="pal") == "it"
    assert await member.says("best pizza dough?", to="it") == "pal"


async def test_a_colleague_with_only_a_description_gets_its_subject_and_no_other(any_embedder):
    member = await Member.meets(
        any_embedder, IT, persona("legal", description="Contracts, NDAs and patents.")
    )
    assert await member.says("who signs our contracts?", to="it") == "legal"
    assert await member.says("best pizza dough?", to="it") == "nobody"


async def test_a_lone_persona_refuses_only_if_it_has_a_scope(any_embedder):
    assert (
        await (await Member.meets(any_embedder, persona("pal"))).says("best pizza dough?", to="pal") == "stay"
    )
    member = await Member.meets(any_embedder, IT)
    assert await member.says("best pizza dough?", to="it") == "nobody"
    assert await member.says("my laptop is broken", to="it") == "stay"


async def test_a_cast_with_nothing_to_learn_from_stays(any_embedder):
    member = await Member.meets(any_embedder, persona("pal"), persona("pirate"))
    assert await member.says("best pizza dough?", to="pirate") == "stay"
    assert member.router.overlaps() == []


async def test_a_model_that_declines_gets_the_best_colleague_and_never_itself(any_embedder):
    member = await Member.meets(any_embedder, OFFICE, IT, HR)
    assert await member.is_passed_on("claim expenses for my laptop, which will not start", by="it") == "hr"
    assert await member.is_passed_on("volcano eruptions", by="it") is None
    assert await member.is_passed_on("when is payday", by="it", candidates=[]) is None


async def test_narrow_scopes_do_not_take_a_neighbouring_request(embedder):
    def wordings(id, *subjects):
        frames = ("what is my {}", "tell me my {}", "I need my {}", "can you show my {}")
        return persona(id, *(frame.format(subject) for frame in frames for subject in subjects))

    member = await Member.meets(
        embedder,
        wordings("balance", "bank balance", "account balance"),
        wordings("limit", "credit limit", "card limit"),
        wordings("routing", "routing number", "bank routing number"),
    )
    assert await member.says("how much money is in my account?", to="limit") == "balance"
    assert await member.says("how do I get a car loan?", to="balance") == "nobody"
