import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.deployment import answer, question
from tests.fakes.model import Gate, Say
from tests.processes import eventually
from tests.storage.samples import damage


@pytest.fixture(autouse=True)
def patient_probe(monkeypatch):
    monkeypatch.setattr("walkon.service.monitor._PROBE_SECONDS", 90)


async def test_health_follows_each_connection(site):
    served = await site.serve()
    await served.healthy()
    assert await served.health() == (200, {"ok": True, "database": "ok", "discord": "ok", "slack": "ok"})

    release = site.slack.hold("apps.connections.open")
    site.slack.transport.drop()
    await eventually(lambda: len(site.slack.calls_of("apps.connections.open")) == 2)
    status, health = await served.health()
    assert (status, health["ok"], health["discord"]) == (503, False, "ok")
    assert "not connected" in health["slack"]

    release.set()
    await served.healthy()


async def test_health_tells_of_a_damaged_table_that_nothing_has_read(site):
    site.configure(["slack"])
    async with site.database():
        pass
    damage(site.path / ".walkon" / "walkon.db", "audit")
    served = await site.serve()

    status, health = await served.health()

    assert status == 503
    assert "`walkon restore`" in health["database"]


async def test_metrics_count_stages_outcomes_tokens_and_the_queue(site):
    site.configure(["slack"])
    site.steps[1] = Say(gate := Gate(), answer(1), usage=(30, 12))
    served = await site.serve()
    site.sam.mention(site.room, question(1))
    await gate.reached.wait()
    assert (await _samples(served))["walkon_queue_depth", "slack"] == 1

    gate.open()
    await site.settled()
    samples = await _samples(served)
    assert samples["walkon_queue_depth", "slack"] == 0
    assert samples["walkon_turns_total", "answered"] == 1
    assert samples["walkon_tokens_total",] == 42
    assert samples["walkon_stage_seconds_count", "screen in"] == 1
    assert samples["walkon_up", "database"] == 1


async def test_a_busy_port_is_a_warning(site, caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        site.configure(["slack"], monitor=f"127.0.0.1:{taken.getsockname()[1]}")
        await site.serve()
        await site.answered(site.sam.mention(site.room, question(1)), answer(1))
    assert "Running without /health and /metrics" in caplog.text


async def _samples(served):
    families = text_string_to_metric_families((await served.get("/metrics"))[1])
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
