"""Prometheus metrics. No label names a member, a channel or a persona."""

from collections import defaultdict

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from bots.conversation.trace import Trace

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    """The figures for Prometheus."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._stages = Histogram(
            "walkon_stage_seconds",
            "Time in each stage of a turn.",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._turns = Counter("walkon_turns", "Finished turns.", ["outcome"], registry=registry)
        self._tokens = Counter("walkon_tokens", "Tokens that turns have used.", registry=registry)
        self._cost = Counter("walkon_cost", "What turns have cost, by the models' prices.", registry=registry)
        self.up = Gauge("walkon_up", "1 while a part is healthy.", ["part"], registry=registry)
        self.depth = Gauge(
            "walkon_queue_depth",
            "Messages that wait or run, in all processes.",
            ["platform"],
            registry=registry,
        )
        self.age = Gauge(
            "walkon_queue_age_seconds",
            "How long the oldest of them has waited.",
            ["platform"],
            registry=registry,
        )

    def observe(self, trace: Trace) -> None:
        self._turns.labels(trace.outcome).inc()
        self._tokens.inc(trace.tokens)
        self._cost.inc(trace.cost)
        milliseconds: defaultdict[str, float] = defaultdict(float)
        for step in trace.steps:
            milliseconds[step.stage] += step.ms or 0
        for stage, spent in milliseconds.items():
            self._stages.labels(stage).observe(spent / 1000)
