import os
import shutil
from dataclasses import replace

import pytest

from bots.knowledge.sources import origin
from bots.knowledge.sources.links import Site
from bots.knowledge.sources.remote import Coverage, Mention
from personas.schema import KnowledgeSource
from tests.fakes.website import GitRepository, redirect

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="The server is git's own.")


@pytest.fixture
def repository(tmp_path, site):
    repository = GitRepository(tmp_path / "app.git")
    repository.commit({"README.md": "Read me.", "docs/a.md": "Old.", ".github/b.md": "Hidden.", "x.py": "1"})
    repository.git("tag", "-a", "v1", "-m", "First")
    repository.commit({"docs/a.md": "# A\n\n## Red ones\n\nApples.", "docs/b.md": "Beans."})
    site.pages = {"*": repository.serve}
    repository.url = f"{site.url}/app.git"
    return repository


@pytest.mark.parametrize("way", ["{url}", "{path}", "file://{path}", "app.git"])
async def test_the_default_branch_is_read(repository, bot, way):
    it = bot({"git": way.format(url=repository.url, path=repository.path)})
    assert (await it.sync()).failure == ""
    assert it.texts() == ["Apples.", "Beans.", "Read me."]


async def test_a_tag_is_read(repository, bot):
    it = bot({"git": repository.url, "ref": "v1"})
    await it.sync()
    assert it.texts() == ["Old.", "Read me."]


async def test_a_folder_is_cited_through_its_url(repository, bot):
    it = bot(
        {"git": repository.url, "folder": "./docs/", "url": "https://example.com/{stem}/", "exclude": "/b.md"}
    )
    await it.sync()
    assert it.links() == ["https://example.com/a/#red-ones"]


async def test_a_narrower_entry_keeps_the_wider_ones_url(repository, bot):
    repository.commit({"docs/hr/pay.md": "Pay."})
    it = bot(
        {"git": repository.url, "folder": "docs", "url": "https://example.com/{stem}/"},
        {"git": repository.url, "folder": "docs/hr", "priority": "high"},
    )
    await it.sync()
    assert "https://example.com/hr/pay/" in it.links()


async def test_a_bot_folder_in_a_repository_keeps_its_settings_to_itself(repository, bot):
    repository.commit({"bot/walkon.yaml": "model: {api_key: abc}", "bot/personas/it.yaml": "system: Hush."})
    it = bot({"git": repository.url})
    await it.sync()
    assert it.texts() == ["Apples.", "Beans.", "Read me."]


async def test_only_what_a_commit_changed_is_parsed(repository, bot, parsed):
    it = bot({"git": repository.url})
    await it.sync()
    parsed.clear()
    assert (await it.sync()).documents == 3
    repository.commit({"docs/b.md": None, "docs/c.md": "Corn."})
    await it.sync()
    assert parsed == ["docs/c.md"]
    assert it.texts() == ["Apples.", "Corn.", "Read me."]


async def test_links_and_submodules_are_not_followed(repository, bot):
    (repository.path / "link.md").symlink_to("README.md")
    repository.git("add", "-A")
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},theme")
    repository.git("commit", "-m", "Link")
    assert list((await bot({"git": repository.url}).sync()).skipped) == ["link.md", "theme"]


@pytest.mark.parametrize(
    ("keys", "given", "failure"),
    [
        ({"token": "${KEY}"}, "sesame", ""),
        ({"token": "${KEY}"}, "wrong", "the token was refused"),
        ({}, "", "it is private or missing; a private one needs a `token` in the bot folder"),
        ({"token": "${KEY}", "ref": "mian"}, "sesame", "it has no branch or tag `mian`"),
        ({"token": "${KEY}", "folder": "doc"}, "sesame", "it has no folder `doc`"),
    ],
)
async def test_a_private_repository_and_what_can_go_wrong(repository, bot, keys, given, failure):
    repository.token = "sesame"
    assert (await bot({"git": repository.url, **keys}, env={"KEY": given}).sync()).failure == failure


async def test_a_redirect_to_another_origin_is_not_followed(site, other_site, bot):
    site.pages = {"*": redirect(f"{other_site.url}/app.git/info/refs")}
    assert "it redirects to" in (await bot({"git": f"{site.url}/app.git"}).sync()).failure
    assert other_site.requests == []


@pytest.mark.parametrize(
    ("keys", "url"),
    [
        ({"git": "git@github.com:acme/app.git"}, "https://github.com/acme/app/blob/HEAD"),
        (
            {"git": "https://gitlab.com/acme/web/app", "ref": "v2"},
            "https://gitlab.com/acme/web/app/-/blob/v2",
        ),
    ],
)
def test_github_and_gitlab_need_no_url(keys, url):
    assert Mention(KnowledgeSource(folder="docs", **keys)).site("docs/a.md", "") == Site(
        url=url, path="docs/a.md"
    )


async def test_a_repository_of_the_folder_is_fetched_through_the_proxy(
    repository, site, other_site, bot, proxy_at
):
    proxy_at(site.url)
    assert (await bot({"git": f"{other_site.url}/app.git"}).sync()).documents == 3
    assert other_site.requests == []


async def test_a_commit_that_is_too_large_is_refused(repository, bot, monkeypatch):
    monkeypatch.setattr(origin, "OF_THE_FOLDER", replace(origin.OF_THE_FOLDER, megabytes=1))
    repository.commit({"noise.bin": os.urandom(1_500_000).hex()})
    assert "over 1 MB" in (await bot({"git": repository.url}).sync()).failure


async def test_a_pointer_to_git_lfs_is_not_taken_for_the_document(repository, bot):
    repository.commit({"big.csv": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"})
    assert "Git LFS" in (await bot({"git": repository.url}).sync()).skipped["big.csv"]


async def test_a_pattern_that_matches_no_file_is_still_reported_for_an_unchanged_commit(repository, bot):
    it = bot({"git": repository.url, "exclude": ["README.md", "doc/**"]})
    for _ in range(2):
        assert (await it.sync()).unused_patterns == ["doc/**"]


async def test_a_small_download_that_unpacks_to_too_much_is_refused(repository, bot, monkeypatch):
    monkeypatch.setattr(origin, "OF_THE_FOLDER", replace(origin.OF_THE_FOLDER, megabytes=1))
    repository.commit({f"{number}.txt": "Word." + " " * 400_000 for number in range(3)})
    assert "unpack to over 1 MB" in (await bot({"git": repository.url}).sync()).failure


@pytest.mark.parametrize(
    ("limited", "whole"),
    [
        ({"git": "app.git", "ref": "v1"}, {"git": "app.git"}),
        ({"git": "./app.git/"}, {"git": "file://{path}", "ref": "v1"}),
    ],
)
async def test_a_limit_covers_its_folder_in_every_branch(repository, bot, limited, whole):
    it = bot(
        limited | {"folder": "docs", "roles": ["STAFF"]},
        whole | {"git": whole["git"].format(path=repository.path)},
    )
    await it.sync()
    assert it.texts() == ["Read me."]
    assert "Apples." in it.texts(roles=("STAFF",))


@pytest.mark.parametrize(
    ("other", "path", "is_limited"),
    [
        ({"git": "git@example.com:Acme/app"}, "docs/a.md", True),
        ({"git": "ssh://git@example.com:2222/acme/app.git", "ref": "v1"}, "docs/a.md", True),
        ({"git": "https://www.example.com/acme/app/"}, "docs/a.md", True),
        ({"git": "https://example.com/acme/app"}, "docs-old/a.md", False),
        ({"git": "https://example.com/acme/app2"}, "docs/a.md", False),
        ({"site": "http://www.example.com/"}, "http://www.example.com/staff/pay", True),
        ({"site": "https://example.com/"}, "https://example.com/staffing", False),
    ],
)
def test_a_limit_is_not_lost_to_another_spelling(tmp_path, other, path, is_limited):
    limited = (
        KnowledgeSource(git="https://example.com/acme/app.git", ref="main", folder="docs", roles=["STAFF"]),
        KnowledgeSource(site="https://example.com/staff/", roles=["STAFF"]),
    )
    coverage = Coverage(map(Mention, limited), tmp_path)
    assert bool(coverage.terms(Mention(KnowledgeSource(**other)), path).limits) == is_limited


def test_a_priority_stays_with_its_branch(tmp_path):
    old = Mention(KnowledgeSource(git="app.git", ref="v1", priority="low"))
    new = Mention(KnowledgeSource(git="app.git"))
    coverage = Coverage([new, old], tmp_path)
    assert [coverage.terms(each, "a.md").priority for each in (old, new)] == [-1, 0]
