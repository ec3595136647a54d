from tests.bots.routing.casts import HR, IT, OFFICE, Member, persona


async def overlapping(embedder, *personas):
    member = await Member.meets(embedder, *personas)
    return [(first, second) for first, second, _ in member.router.overlaps()]


async def test_distinct_scopes_do_not_overlap(any_embedder):
    assert await overlapping(any_embedder, OFFICE, IT, HR) == []


async def test_examples_on_the_same_subjects_overlap(any_embedder):
    support = persona("support", "the vpn keeps failing", "reset my password", "my laptop is broken")
    assert await overlapping(any_embedder, OFFICE, IT, HR, support) == [("it", "support")]


async def test_descriptions_of_the_same_subjects_overlap(any_embedder):
    first = persona("first", description="Invoices, refunds and discounts.")
    second = persona("second", description="Refunds, invoices and shipping.")
    assert await overlapping(any_embedder, IT, first, second) == [("first", "second")]


async def test_shared_documents_overlap_until_examples_divide_them(any_embedder):
    pages = ["vpn.md", "leave.md"]
    bare = [persona(id, knowledge=pages) for id in ("a", "b")]
    assert await overlapping(any_embedder, *bare) == [("a", "b")]
    divided = [persona("a", "vpn trouble", knowledge=pages), persona("b", "annual leave", knowledge=pages)]
    assert await overlapping(any_embedder, *divided) == []
