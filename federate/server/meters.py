"""What the server counts as it runs.

prometheus_client chooses where to count when it is imported, so import this only after `shared_meters`.
"""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]
OWN = CollectorRegistry()
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
_REASONS = {
    401: "token",
    403: "role",
    408: "slow",
    413: "size",
    414: "size",
    429: "rate",
    431: "size",
    503: "unavailable",
    504: "timeout",
}

_REQUESTS = Counter(
    "federate_requests", "Requests answered.", ["federation", "method", "route", "status"], registry=OWN
)
_DURATIONS = Histogram(
    "federate_request_duration_seconds",
    "From a request's headers to its answer's last byte.",
    ["federation", "route", "status"],
    buckets=_BUCKETS,
    registry=OWN,
)
_REFUSALS = Counter("federate_refusals", "Requests turned away.", ["federation", "reason"], registry=OWN)
_QUERIES = Gauge(
    "federate_queries_in_progress",
    "Queries and exports that count towards --max-queries.",
    ["federation"],
    multiprocess_mode="livesum",
    registry=OWN,
)
REFRESHES = Counter(
    "federate_refreshes", "Refreshes that this server ran.", ["federation", "outcome"], registry=OWN
)


def count_request(federation: str, method: str, route: str, status: int, seconds: float) -> None:
    counters, durations = _meters_of(federation, method, route, status)
    durations.observe(seconds)
    for counter in counters:
        counter.inc()


@cache
def queries_of(federation: str) -> Gauge:
    return _QUERIES.labels(federation)


@cache
def _meters_of(federation: str, method: str, route: str, status: int) -> tuple[list[Counter], Histogram]:
    refusals = [_REFUSALS.labels(federation, _REASONS[status])] if status in _REASONS else []
    requests = _REQUESTS.labels(federation, method, route, status)
    return [requests, *refusals], _DURATIONS.labels(federation, route, status)
