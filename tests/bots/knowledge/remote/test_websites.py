import gzip
from dataclasses import replace

import pytest
from aiohttp import web
from yarl import URL

from bots.knowledge.sources import origin
from bots.knowledge.sources.addresses import Resolver, is_public, resolve, source_keys
from tests.fakes.website import page, redirect


def sitemap(kind, *urls):
    entries = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    return f'<set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'


async def test_links_are_followed_below_the_address_and_cited_with_their_heading(site, bot):
    site.pages = {
        "/guide": redirect("/guide/"),
        "/guide/": page("Guide", "Home.", "a/", "/guidebook/", "/blog/", "logo.png", "mailto:a@example.com"),
        "/guide/a/": page("A", "Apples.", "../prices.csv", "http://[bad"),
        "/guide/prices.csv": "question,answer\nHow much?,Ten euros.",
    }
    it = bot({"site": f"{site.url}/guide"})
    await it.sync()
    assert it.texts() == ["Apples.", "Home.", "Ten euros."]
    assert f"{site.url}/guide/a/#details" in it.links()
    assert {"/guidebook/", "/blog/", "/guide/logo.png"}.isdisjoint(site.asked)
    assert all("Walkon" in each.headers["User-Agent"] for each in site.requests)


async def test_sitemaps_and_llms_txt_find_pages_that_nothing_links_to(site, bot):
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url}/maps.xml",
        "/maps.xml": sitemap("sitemap", f"{site.url}/one.xml.gz", f"{site.url}/maps.xml"),
        "/one.xml.gz": gzip.compress(sitemap("url", f"{site.url}/a").encode()),
        "/llms.txt": "- [A](/a.md)\n- [B](/b.md)",
        "/a": page("A", "Apples."),
        "/a.md": "# A\n\nApples again.",
        "/b.md": "# B\n\nBeans.",
    }
    it = bot({"site": site.url})
    await it.sync()
    assert it.texts() == ["Apples.", "Beans."]


async def test_each_page_that_is_left_out_has_its_cause(site, bot):
    site.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /*secret",
        "/": page("Home", "Home.", "top-secret", "hop", "draft", "tagged", "app", "gone", "broken", "theirs"),
        "/hop": redirect("/other-secret"),
        "/draft": page("Draft", "Draft.", head='<meta name="ROBOTS" content="NOINDEX">'),
        "/tagged": lambda _: web.Response(text="Hm.", headers={"X-Robots-Tag": "none"}),
        "/theirs": lambda _: web.Response(text="Ours.", headers={"X-Robots-Tag": "otherbot: noindex"}),
        "/app": '<body><noscript>Enable JavaScript.</noscript><div id="root"></div><script src="a.js">',
        "/broken": 500,
    }
    it = bot({"site": site.url})
    report = await it.sync()
    assert {path.removeprefix(site.url): cause for path, cause in report.skipped.items()} == {
        "/top-secret": "robots.txt forbids reading it",
        "/hop": "robots.txt forbids reading it",
        "/draft": "it is marked noindex",
        "/tagged": "it is marked noindex",
        "/app": "it has no text without JavaScript, which Walkon does not run",
        "/gone": "it answers 404",
        "/broken": "it answers 500",
    }
    assert it.texts() == ["Home.", "Ours."]
    assert not any("secret" in path for path in site.asked)


async def test_one_page_under_several_addresses_counts_once_in_every_run(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "a/", "a/index.html", "a/?utm_source=x", "old", "copy", "print", "/"),
        "/a/": page("A", "Apples."),
        "/copy": page("A", "Apples."),
        "/old": redirect("/a/"),
        "/print": page("A", "Apples, for print.", head='<link rel="canonical" href="/a/">'),
    }
    it = bot({"site": site.url})
    for _ in range(2):
        await it.sync()
        assert it.texts() == ["Apples.", "Home."]


async def test_a_copy_that_is_linked_first_gives_way_to_its_canonical_page(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "v1/a", "v1/b", "v2/a", "v2/b"),
        "/v1/a": page("A", "Old apples.", head='<link rel="canonical" href="/v2/a">'),
        "/v1/b": page("B", "Only old beans.", head='<link rel="canonical" href="/v2/b">'),
        "/v2/a": page("A", "New apples.", "c"),
        "/v2/c": page("C", "Cherries."),
    }
    it = bot({"site": site.url})
    for _ in range(2):
        await it.sync()
        assert it.texts() == ["Cherries.", "Home.", "New apples.", "Only old beans."]


async def test_a_canonical_page_that_is_found_after_its_copy_is_read(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "v1/a"),
        "/v1/a": page("A", "Old apples.", "/v2/a", head='<link rel="canonical" href="/v2/a">'),
        "/v2/a": page("A", "New apples."),
    }
    it = bot({"site": site.url})
    await it.sync()
    assert "New apples." in it.texts()


async def test_a_limit_covers_a_pages_markdown_copy(site, bot):
    site.pages = {
        "/": page("Home", "Home."),
        "/llms.txt": "[Staff](/staff.md)",
        "/staff/": page("Staff", "Salaries."),
        "/staff.md": "# Staff\n\nSalaries, in Markdown.",
    }
    it = bot({"site": site.url}, {"site": f"{site.url}/staff/", "roles": "R"})
    await it.sync()
    assert it.texts() == ["Home."]


async def test_the_patterns_of_overlapping_entries_all_apply(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "hr/", "old/", "old/2025/"),
        "/hr/": page("HR", "People.", "pay", "b.draft"),
        "/hr/pay": page("Pay", "Pay."),
        "/hr/b.draft": page("Draft", "Draft."),
        "/old/": page("Old", "Old."),
        "/old/2025/": page("Last year", "Last year."),
    }
    it = bot(
        {"site": site.url, "exclude": ["*.draft", "old/**"]},
        {"site": f"{site.url}/hr/", "exclude": "pay"},
        {"site": f"{site.url}/old/2025/"},
    )
    await it.sync()
    assert it.texts() == ["Home.", "Last year.", "People."]


async def test_a_request_is_repeated_after_retry_after(site, bot):
    answers = [web.Response(status=429, headers={"Retry-After": "0"}), page("Home", "Home.")]
    site.pages = {"/": lambda _: answers.pop(0)}
    assert (await bot({"site": site.url}).sync()).documents == 1


async def test_a_long_retry_after_ends_the_run(site, bot):
    site.pages = {"/": lambda _: web.Response(status=503, headers={"Retry-After": "7200"})}
    assert "left alone for 7,200 seconds" in (await bot({"site": site.url}).sync()).failure
    assert site.asked.count("/") == 1


async def test_another_private_origin_is_never_dialled(site, other_site, bot):
    by_name = other_site.url.replace("127.0.0.1", "localhost")
    site.pages = {
        "/robots.txt": f"Sitemap: {other_site.url}/sitemap.xml",
        "/": page("Home", "Home.", "a.pdf", "b.pdf", f"{other_site.url}/c"),
        "/a.pdf": redirect(f"{other_site.url}/a.pdf"),
        "/b.pdf": redirect(f"{by_name}/b.pdf"),
    }
    report = await bot({"site": site.url}).sync()
    assert other_site.requests == []
    assert ["not a public address" in cause for cause in report.skipped.values()] == [True] * 3


async def test_headers_go_to_the_site_alone(site, other_site, bot, monkeypatch):
    monkeypatch.setattr("bots.knowledge.sources.web_client.is_public", lambda address: address == "127.0.0.1")
    site.pages = {"/": page("Home", "Home.", "a.txt"), "/a.txt": redirect(f"{other_site.url}/a.txt")}
    other_site.pages = {"/a.txt": "Apples are red."}
    it = bot({"site": site.url, "headers": {"X-Key": "Key ${KEY}"}}, env={"KEY": "sesame"})
    await it.sync()
    assert it.texts() == ["Apples are red.", "Home."]
    assert {each.headers.get("X-Key") for each in site.requests} == {"Key sesame"}
    assert {each.headers.get("X-Key") for each in other_site.requests} == {None}


async def test_what_one_persona_signs_in_for_does_not_reach_another(site, bot):
    site.pages = {"/": lambda request: page("Pay", "Staff." if "X-Key" in request.headers else "Public.")}
    it = bot({"site": site.url, "headers": {"X-Key": "k"}}, desk={"site": site.url})
    await it.sync()
    assert it.texts() == ["Staff."]
    assert it.texts("desk") == ["Public."]


async def test_limits_exclude_and_priority_work_as_for_files(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "staff/", "archive/", "archive/old"),
        "/staff/": page("Staff", "Salaries."),
    }
    it = bot(
        {"site": site.url, "exclude": "archive/**"},
        {"site": f"{site.url}/staff/", "roles": "R1", "priority": "high"},
    )
    await it.sync()
    assert it.texts() == ["Home."]
    assert it.texts(roles=frozenset({"R1"})) == ["Home.", "Salaries."]
    assert it.library.shelf.priorities("it").tolist() == [0, 1]
    assert not any("archive" in path for path in site.asked)


@pytest.mark.parametrize(("limit", "cause"), [("documents", "5 pages"), ("depth", "5 deep")])
async def test_a_site_without_end_is_refused(site, bot, monkeypatch, limit, cause):
    monkeypatch.setattr(origin, "OF_THE_FOLDER", replace(origin.OF_THE_FOLDER, **{limit: 5}))
    site.pages = {"*": lambda request: page("Day", request.path, "next/") if request.path[-1] == "/" else 404}
    assert f"more than {cause}" in (await bot({"site": site.url}).sync()).failure


async def test_a_missing_variable_is_named(site, bot):
    report = await bot({"site": site.url, "headers": {"X-Key": "${KEY}"}}).sync()
    assert "KEY is not set" in report.failure


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "255.255.255.255",
        "::1",
        "::",
        "fe80::1%eth0",
        "fd00::1",
        "fec0::1",
        "ff0e::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "2001::1",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_addresses_that_are_public(address):
    assert is_public(address)


async def test_a_markdown_copy_does_not_bring_back_what_was_left_out(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "a", "draft", "old", "app"),
        "/llms.txt": "[1](/draft.md) [2](/old.md) [3](/app.md)",
        "/a": page("A", "Apples.", "a.md"),
        "/draft": page("Draft", "Draft.", head='<meta name="robots" content="noindex">'),
        "/app": '<div id="root">Loading…</div><script src="a.js"></script>',
        **{f"/{name}.md": f"Copy of {name}." for name in ("a", "draft", "old", "app")},
    }
    it = bot({"site": site.url, "exclude": "old"})
    for _ in range(2):
        await it.sync()
        assert it.texts() == ["Apples.", "Copy of app.", "Home."]


async def test_a_single_file_is_all_that_is_asked_for(site, bot):
    site.pages = {"/files/prices.md": "Ten euros."}
    it = bot({"site": f"{site.url}/files/prices.md"})
    await it.sync()
    assert it.texts() == ["Ten euros."]
    assert site.asked == ["/robots.txt", "/files/prices.md"]


async def test_a_sitemap_may_be_plain_text(site, bot):
    site.pages = {
        "/robots.txt": "Sitemap: /all.txt",
        "/all.txt": f"{site.url}/a\n",
        "/a": page("A", "Apples."),
    }
    assert (await bot({"site": site.url}).sync()).documents == 1


async def test_the_rules_of_a_host_that_a_file_lies_on_are_obeyed(site, other_site, bot, monkeypatch):
    monkeypatch.setattr("bots.knowledge.sources.web_client.is_public", lambda address: address == "127.0.0.1")
    site.pages = {"/": page("Home", "Home.", "a.txt"), "/a.txt": redirect(f"{other_site.url}/a.txt")}
    other_site.pages = {"/robots.txt": "User-agent: *\nDisallow: /", "/a.txt": "Apples are red."}
    await bot({"site": site.url}).sync()
    assert other_site.asked == ["/robots.txt"]


async def test_a_site_of_the_folder_is_fetched_through_the_proxy(site, other_site, bot, proxy_at):
    proxy_at(other_site.url)
    other_site.pages = {"/": page("Home", "Through the proxy.")}
    it = bot({"site": f"{site.url}/"})
    await it.sync()
    assert it.texts() == ["Through the proxy."]


@pytest.mark.parametrize(
    "base", ["https://example.com", "https://example.com/a%20b/c/", "http://example.com:81/a/b/c?d=/e"]
)
def test_a_remembered_link_leads_where_it_would_otherwise(base):
    links = [
        "x",
        "x/",
        "../",
        "..",
        "../x",
        "../../../../x",
        "../?q=1",
        ".././x",
        "./x",
        "?q",
        "/x",
        "//example.org/x",
    ]
    links += [
        "../é b",
        "x/../y",
        "..//x",
        "../a:b",
        " ../x",
        "../ x",
        "http:x",
        "https://example.org",
        "mailto:a",
        "#top",
    ]
    resolver = Resolver()
    resolver.all(URL("https://example.com/other/page/"), links)
    assert resolver.all(URL(base), links) == [str(url) for each in links if (url := resolve(URL(base), each))]


@pytest.mark.parametrize(
    ("address", "keys"),
    [
        ("https://github.com/acme/app?tab=readme", {"git": "https://github.com/acme/app"}),
        (
            "https://github.com/acme/app/tree/v2/my%20docs/",
            {"git": "https://github.com/acme/app", "ref": "v2", "folder": "my docs"},
        ),
        (
            "https://gitlab.com/acme/web/app/-/blob/main/a.md",
            {"git": "https://gitlab.com/acme/web/app", "ref": "main", "folder": "a.md"},
        ),
        ("https://example.com/app.git/", {"git": "https://example.com/app.git/"}),
        ("https://github.com/acme/app/wiki", {"site": "https://github.com/acme/app/wiki"}),
    ],
)
def test_a_pasted_address_names_its_kind_of_source(address, keys):
    assert source_keys(address) == keys
