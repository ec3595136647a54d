import asyncio
import shutil
import socket
import ssl
import time
from base64 import b64encode
from email.utils import formatdate

import pytest
import stamina

from bots.config.model import ModelSettings
from bots.model.breaker import Breaker
from bots.model.client import ModelClient
from bots.model.errors import ModelTimeout, ModelUnavailable, Rejected
from bots.model.failures import read_failure
from tests.bots.model.asking import ask, streamed
from tests.fakes.model import Fail, FakeModel, Gate, Outage, Raw, Say, last_text


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
async def test_a_passing_failure_is_retried(fake, status):
    fake.script(Fail(status, times=2), "Back.")
    assert (await streamed(fake.client()))[0] == "Back."


async def test_a_dropped_connection_and_an_error_in_a_200_are_retried(fake):
    fake.script(Say("x", cut=True), Raw({"error": {"code": 502, "message": "Upstream"}}), "Back.")
    assert (await fake.client().complete(ask())).text == "Back."


def test_retry_after_is_read_in_each_form():
    def wait(headers):
        return read_failure(429, "", headers=headers, key="").retry_after

    assert wait({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert wait({"retry-after": "9"}) == 9
    assert wait({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) == pytest.approx(3600, abs=100)
    assert wait({"retry-after": "soon"}) is wait({}) is None


@pytest.mark.parametrize("step", [Outage(), Fail(429, headers={"retry-after": "120"})])
async def test_a_server_that_is_down_or_asks_for_a_long_wait_is_left_alone(fake, step):
    fake.script(step)
    model = fake.client()
    for _ in range(3):
        with pytest.raises(ModelUnavailable, match=str(step.status)):
            await model.complete(ask())
    assert len(fake.requests) == step.times


async def test_a_silent_server_is_waited_for_once(fake, deadlines):
    fake.script(Say(gate := Gate()))
    asking = asyncio.create_task(fake.client(timeout=deadlines.SECONDS).complete(ask()))
    await gate.reached.wait()
    await deadlines.expire()
    with pytest.raises(ModelTimeout):
        await asking
    assert len(fake.requests) == 1


def test_the_breaker_lets_one_request_find_out_and_waits_longer_each_time():
    now = [0.0]
    breaker = Breaker(clock=lambda: now[0])

    def admits(at):
        now[0] = at
        try:
            breaker.admit()
        except ModelUnavailable:
            return False
        return True

    now[0] = 1
    for _ in range(50):
        breaker.failed(ModelUnavailable("Down."), started=0)
    assert [admits(2), admits(7), admits(7)] == [False, True, False]
    breaker.failed(ModelUnavailable("Down."), started=7)
    assert [admits(14), admits(18)] == [False, True]
    breaker.succeeded()
    assert admits(18) and admits(18)


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (Fail(401, "Incorrect key: sk-se***et"), "`api_key`"),
        (Fail(403, "The key sk-secret may not do that"), "`api_key`"),
        (Fail(404, "model 'fake' not found"), "`name`"),
        (Raw("<html>Not found</html>", status=404), "`base_url`"),
        (Raw({"error": {"code": "insufficient_quota"}}, status=429), "credit"),
        (Raw([{"error": {"message": "API key not valid."}}], status=400), "`api_key`"),
        (Raw({"detail": 5}, status=400), "`options`"),
        (Raw({"message": {"detail": None}}, status=400), "`options`"),
    ],
)
async def test_an_admins_mistake_names_the_setting_and_never_the_key(fake, step, advice):
    fake.script(step)
    with pytest.raises(Rejected, match=advice) as caught:
        await fake.client(api_key="sk-secret").complete(ask())
    assert "sk-se" not in repr(caught.value) + caught.value.complaint


@pytest.mark.parametrize(
    "setting",
    [
        {"base_url": "127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1:port"},
        {"base_url": "http://127.0.0.1:114340"},
        {"api_key": "sk-secret\nx"},
    ],
)
async def test_a_malformed_setting_is_named_before_anything_is_sent(fake, setting):
    with pytest.raises(Rejected, match=next(iter(setting))) as caught:
        await fake.client(**setting).complete(ask())
    assert "secret" not in str(caught.value) and not fake.requests


async def test_a_closed_port_names_the_address():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unlistening.getsockname()[1]}"
        async with ModelClient(ModelSettings(base_url=f"http://{address}/v1", name="m")) as model:
            with pytest.raises(ModelUnavailable, match=f"{address}.*`base_url`"):
                await model.complete(ask())


async def test_the_key_and_the_query_of_the_address_are_sent(fake):
    fake.api_key = "sk-secret"
    fake.script("Hi.")
    await fake.client(base_url=f"{fake.url}/?api-version=1", api_key=" sk-secret\n").complete(ask())
    assert fake.last_request.path_qs == "/v1/chat/completions?api-version=1"


@pytest.mark.parametrize("api_key", [None, "sk-secret"])
async def test_a_user_and_password_in_the_address_are_sent(fake, api_key):
    fake.script("Hi.")
    await fake.client(base_url=fake.url.replace("//", "//ida:p%40ss@"), api_key=api_key).complete(ask())
    assert fake.last_request.headers["authorization"] == f"Basic {b64encode(b'ida:p@ss').decode()}"


async def test_a_file_is_fetched_although_its_address_repeats_the_password(fake):
    origin = fake.origin.replace("//", "//ida:pass@")
    assert await fake.client(base_url=f"{origin}/v1").transport.download(f"{origin}/image.png")


async def serve_json(*, cookie=b"", tls=None):
    """The server, which answers `{"ok": 1}`, and its address."""

    async def answer(reader, writer):
        await reader.readuntil(b"{}")
        writer.write(b'HTTP/1.1 200 OK\r\nSet-Cookie: a=%b\r\nContent-Length: 9\r\n\r\n{"ok": 1}' % cookie)
        writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls)
    return server, f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@pytest.fixture
async def tls(tmp_path, monkeypatch):
    """For a server on loopback, with a certificate that the environment trusts."""
    if not shutil.which("openssl"):
        pytest.skip("Needs openssl.")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=server"
    options = ("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)
    await (await asyncio.create_subprocess_exec("openssl", *request.split(), *options)).wait()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    return context


async def test_a_long_header_is_read(fake):
    server, address = await serve_json(cookie=b"b" * 20_000)
    async with server:
        assert await fake.client(base_url=address).transport.post("embeddings", {}) == {"ok": 1}


async def test_a_servers_certificate_must_be_trusted(fake, tls, monkeypatch):
    server, address = await serve_json(tls=tls)
    async with server:
        assert await fake.client(base_url=address).transport.post("embeddings", {}) == {"ok": 1}
        monkeypatch.delenv("SSL_CERT_FILE")
        with stamina.set_testing(True), pytest.raises(ModelUnavailable, match="certificate is not trusted"):
            await fake.client(base_url=address).transport.post("embeddings", {})


async def test_a_proxy_in_the_environment_is_not_used_for_loopback(fake, monkeypatch):
    fake.script("Direct.")
    async with FakeModel() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.origin)
        assert (await fake.client().complete(ask())).text == "Direct."


async def test_a_proxy_in_the_environment_is_used_for_another_host(fake, monkeypatch):
    fake.script("By proxy.")
    for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", fake.origin)
    assert (await fake.client(base_url="http://model.invalid/v1").complete(ask())).text == "By proxy."


async def test_a_proxy_that_speaks_tls_is_trusted_for_a_server_that_does_not(fake, tls, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    proxy, address = await serve_json(tls=tls)
    async with proxy:
        monkeypatch.setenv("http_proxy", address)
        transport = fake.client(base_url="http://model.invalid/v1").transport
        assert await transport.post("embeddings", {}) == {"ok": 1}


@pytest.mark.parametrize(
    "said",
    [b"SSH-2.0-OpenSSH_9.2\r\n\r\n", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnot a size\r\n"],
)
async def test_a_port_that_does_not_speak_http_names_the_address(said):
    async def greet(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(said)
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with ModelClient(ModelSettings(base_url=f"http://{address}/v1", name="m")) as model:
            with stamina.set_testing(True), pytest.raises(ModelUnavailable, match=f"{address}.*`base_url`"):
                await model.complete(ask())


async def test_a_stream_that_turns_to_garbage_is_a_failed_connection():
    was_read, hung_up = asyncio.Event(), asyncio.Event()

    async def garble(reader, writer):
        await reader.readuntil(b"{}")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n")
        writer.write(b"Transfer-Encoding: chunked\r\n\r\na\r\ndata: {}\n\n\r\n")
        await was_read.wait()
        writer.write(b"not a size\r\n")
        await reader.read()
        writer.close()
        hung_up.set()

    async with await asyncio.start_server(garble, "127.0.0.1", 0) as server:
        address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        async with ModelClient(ModelSettings(base_url=address, name="m")) as model:
            await anext(events := model.transport.stream("chat/completions", {}))
            was_read.set()
            await hung_up.wait()
            with pytest.raises(ModelUnavailable, match="connection"):
                await anext(events)


async def test_one_connection_serves_one_request_after_another(fake):
    fake.answer = last_text
    model = fake.client()
    for _ in range(3):
        await streamed(model)
        await model.complete(ask())
    assert len(fake.connections) == 1


async def test_two_hundred_streams_run_at_once(fake):
    all_in = asyncio.Event()

    def answer(body):
        if len(fake.requests) == 200:
            all_in.set()
        return Say("No. ", all_in, last_text(body))

    fake.answer = answer
    model = fake.client()
    results = await asyncio.gather(*(streamed(model, ask(str(n))) for n in range(200)))
    assert [shown for shown, _ in results] == [f"No. {n}" for n in range(200)]
