"""One federation's metrics, in Prometheus' text format."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import get_args

from fastapi import FastAPI, Response
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from federate.errors import DataError
from federate.federation import Federation
from federate.server import meters
from federate.server.background.warming import Warmer
from federate.server.settings import Settings
from federate.snapshot.attempts import Outcome
from federate.snapshot.builds import MANIFEST, Builds

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def add_metrics(app: FastAPI, federation: Federation, warmer: Warmer, settings: Settings) -> None:
    counted = meters.OWN
    if settings.workers > 1:
        MultiProcessCollector(counted := CollectorRegistry())  # type: ignore[no-untyped-call]
    collector = _Metrics(federation, warmer, counted)

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def metrics() -> Response:
        """Requests, the build, refreshes and stewards' work, for Prometheus."""
        return Response(generate_latest(collector), media_type=_MEDIA_TYPE)


class _Metrics(Collector):
    def __init__(self, federation: Federation, warmer: Warmer, counted: Collector) -> None:
        self._federation, self._warmer, self._counted = federation, warmer, counted
        self._name, self._builds = federation.folder.name, Builds(federation.folder)
        # A series that starts at 0 shows its first increase.
        meters.queries_of(self._name)
        for outcome in get_args(Outcome):
            meters.REFRESHES.labels(self._name, outcome)

    def collect(self) -> Iterator[Metric]:
        for metric in self._counted.collect():
            metric.samples = [one for one in metric.samples if one.labels.get("federation") == self._name]
            yield metric
        yield from self._last_refresh()
        try:
            state = [*self._build(), *self._stewardship()]
        except DataError:
            state = []
        yield self._gauge("up", "Whether the build and the ledger can be read.", bool(state))
        yield from state

    def _build(self) -> Iterator[Metric]:
        build = self._federation.snapshot().build
        account, size = build.manifest.account, sum(build.manifest.files.values())
        with suppress(FileNotFoundError):  # newer builds have just replaced it
            age = time.time() - (build.folder / MANIFEST).stat().st_mtime
            yield self._gauge("build_age_seconds", "Since the served build was made.", age)
        yield self._gauge("build_duration_seconds", "How long it took to make.", account.seconds)
        yield self._gauge("build_size_bytes", "Of its files.", size)
        yield self._gauge("build_entities", "Its entities.", account.entities)
        yield self._gauge("build_merged_entities", "Those of several records.", account.merged_entities)
        yield self._gauge("build_triples", "In its merged view.", account.triples)
        yield self._gauge("build_warnings", "That making it gave.", len(account.warnings))
        records = {source.name: source.records for source in account.sources}
        yield self._gauges("build_records", "Its records.", "source", records)
        rejected = {source.name: source.rejected for source in account.sources}
        yield self._gauges("build_rejected_rows", "Rows that gave no statement.", "source", rejected)
        barred = {source.name: source.barred for source in account.sources}
        yield self._gauges("build_barred_records", "That an erasure keeps out.", "source", barred)

    def _last_refresh(self) -> Iterator[Metric]:
        if not (last := self._builds.last_attempt()):
            return
        outcomes = {outcome: outcome == last.outcome for outcome in get_args(Outcome)}
        yield self._gauges("last_refresh_outcome", "1 for how the last refresh ended.", "outcome", outcomes)
        yield self._gauge("last_refresh_duration_seconds", "How long it took.", last.seconds)
        yield self._gauge("last_refresh_timestamp_seconds", "When it ended.", _seconds(last.ended))
        if last.succeeded:
            about = "When a refresh last published, or found nothing changed."
            yield self._gauge("last_success_timestamp_seconds", about, _seconds(last.succeeded))

    def _stewardship(self) -> Iterator[Metric]:
        federation = self._federation
        yield self._gauge("decisions", "In the log, undone ones included.", federation.log(limit=1).total)
        waiting = federation.proposals("open", limit=1).total
        yield self._gauge("open_proposals", "That wait for a steward.", waiting)
        # Making a new build's queue takes seconds, which a scrape does not have.
        if self._warmer.warmed == federation.snapshot().build.folder:
            yield self._gauge("review_questions", "In the review queue.", federation.review(limit=1).total)

    def _gauge(self, name: str, about: str, value: float) -> Metric:
        gauge = GaugeMetricFamily(f"federate_{name}", about, labels=["federation"])
        gauge.add_metric([self._name], value)
        return gauge

    def _gauges(self, name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
        gauge = GaugeMetricFamily(f"federate_{name}", about, labels=["federation", label])
        for key, value in values.items():
            gauge.add_metric([self._name, key], value)
        return gauge


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
