"""Websites and repositories in a whole bot."""

import asyncio
import os
import shutil
import ssl
import subprocess
import sys

import pytest
from sqlalchemy import select, update

from storage.remote_sources import remote_sources
from tests.fakes.website import FakeSite, GitRepository, page
from tests.harness import KEYWORDS_ONLY, write_folder
from tests.processes import eventually
from walkon.service import refreshing

QUESTION = "What does parking cost for visitors?"


async def test_a_running_bot_refreshes_a_source_that_is_due_and_answers_meanwhile(site, monkeypatch):
    monkeypatch.setattr(refreshing, "_LOOK_SECONDS", 0.05)
    reached, go_on = asyncio.Event(), asyncio.Event()

    async def slow(_request):
        reached.set()
        await go_on.wait()
        return page("Parking", "Parking for visitors costs five euros.")

    async def says(text):
        asked = site.sam.mention(site.room, QUESTION)
        await eventually(lambda: site.replies(asked))
        await site.settled()
        return text in " ".join(site.replies(asked))

    async with FakeSite() as manual:
        manual.pages = {"/": page("Parking", "Parking for visitors costs two euros.")}
        site.configure(["slack"], model=None)
        write_folder(
            site.path, {"personas/post.yaml": {"knowledge": [{"site": manual.url, "refresh": "1h"}]}}
        )
        await site.serve()
        await eventually(lambda: says("two euros"))

        manual.pages["/"] = slow
        async with site.database() as database, database.write() as connection:
            report = await connection.scalar(select(remote_sources.c.report))
            await connection.execute(
                update(remote_sources).values(report=report | {"ran_at": report["ran_at"] - 3600})
            )
        await reached.wait()
        assert await says("two euros")
        go_on.set()
        await eventually(lambda: says("five euros"))


@pytest.mark.skipif(not (shutil.which("git") and shutil.which("openssl")), reason="Needs git and openssl.")
async def test_tls_takes_a_trusted_certificate_for_its_own_name_only(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    await asyncio.to_thread(
        subprocess.run, ["openssl", *request.split(), *names], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    repository = GitRepository(tmp_path / "app.git")
    repository.commit({"a.md": "Apples."})

    async with FakeSite(tls) as manual:
        manual.pages = {"/": page("Home", "Home."), "*": repository.serve}
        urls = (manual.url, manual.url.replace("127.0.0.1", "localhost"))
        sources = [each for url in urls for each in ({"site": url}, {"git": f"{url}/app.git"})]
        files = {"walkon.yaml": {"search": KEYWORDS_ONLY}, "personas/it.yaml": {"knowledge": sources}}
        command = [sys.executable, "-m", "walkon", "-C", write_folder(tmp_path / "bot", files), "sync"]
        env = os.environ | {"SSL_CERT_FILE": str(certificate)}
        done = await asyncio.to_thread(subprocess.run, command, env=env, capture_output=True, text=True)
    assert done.stdout.count("1 added") == 2, done.stdout + done.stderr
    assert done.stdout.count("no secure connection to localhost") == 2
