"""A server keeps itself up to date, whatever becomes of a refresh."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import psutil
import pytest

from federate import FederateError
from federate.server.background.schedule import LONGEST_DELAY, REST, STILL, Plan, Schedule
from tests.server.team import browser, events, metrics, shop
from tests.support import people_federation, serving, wait_for, write

ROUTES = ["/api/entity?iri=ex:hr/1", "/api/entities?q=ann", "/api/review", "/sparql?query=SELECT*{?s ?p ?o}"]


def table(version):
    return f"id,name\n1,Ann {version}\n" + "".join(f"{n},Name {n}\n" for n in range(2, 60))


def refreshers(client):
    found = []
    for child in psutil.Process(client.process.pid).children():
        with suppress(psutil.Error):
            found += [child] * ("federate.server.background.refresh" in child.cmdline())
    return found


def builds_held_by(process):
    paths = [one.path for one in (*process.open_files(), *process.memory_maps())]
    return {path.split("/builds/")[1].split("/")[0] for path in paths if "/builds/" in path}


def test_no_request_fails_through_refreshes_and_old_builds_are_let_go(tmp_path):
    def keep_asking(route):
        with browser(client) as visitor:
            while not done:
                visitor.get(route).raise_for_status()
                time.sleep(0.02)

    federation, done = people_federation(tmp_path, {"hr": table(0)}), False
    with serving(tmp_path, "--watch", "--workers", "2") as client, ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking, route) for route in ROUTES]
        try:
            for version in range(1, 4):
                write(tmp_path, {"hr.csv": table(version)})
                if version == 1:
                    wait_for(lambda: len(events(tmp_path, "refresh")) == 2)
                else:  # as from cron; the watcher's wait is not worth repeating
                    federation.build()
                assert f"Ann {version}" in client.get(ROUTES[0]).text
        finally:
            done = True
        for asker in askers:
            asker.result()
        assert metrics(client)("refreshes_total", outcome="published") == 1
        workers = psutil.Process(client.process.pid).children()
        current = {federation.snapshot().build.folder.name}
        wait_for(lambda: set().union(*map(builds_held_by, workers)) == current, 15)
        assert builds_held_by(psutil.Process(client.process.pid)) <= current
    assert [line["trigger"] for line in events(tmp_path, "refresh")[:2]] == ["start", "watch"]


def test_a_refresh_that_is_killed_held_or_stopped_leaves_the_last_build(tmp_path):
    def outcomes():
        return [line["outcome"] for line in events(tmp_path, "refresh")]

    people_federation(tmp_path, {"hr": table(0)}).build()
    with serving(tmp_path, "--refresh", "1s") as client:
        wait_for(lambda: refreshers(client))
        refreshers(client)[0].kill()
        wait_for(lambda: outcomes() == ["failed"])
        assert metrics(client)("last_refresh_outcome", outcome="failed") == 1

        write(tmp_path, {"hr.csv": "id,name\n"})
        wait_for(lambda: outcomes()[1:])
        assert outcomes() == ["failed", "held"]
        assert metrics(client)("last_refresh_outcome", outcome="held") == 1
        assert "Ann 0" in client.get(ROUTES[0]).text

        write(tmp_path, {"hr.csv": table(1)})
        wait_for(lambda: refreshers(client))
        [refresher] = refreshers(client)
    assert (client.process.returncode, refresher.is_running(), outcomes()[2:]) == (0, False, ["stopped"])


@pytest.mark.parametrize("name", ["hr.csv", "hr.rq", "federation.toml", "linksets/new.csv"])
def test_a_watched_file_is_read_once_it_is_still_and_only_once(tmp_path, name):
    plan, now = Plan(shop(tmp_path).folder, Schedule(), watch=True), time.time()
    assert plan.cause(now) is None
    for second in range(5):
        write(tmp_path, {name: "half" * second})
        assert plan.cause(now + second) is None
    assert plan.cause(now + 4 + STILL) == "watch"
    plan.ended(now + 10, has_succeeded=False)
    assert plan.cause(now + 20) is plan.cause(now + 2 * REST) is None


def test_a_schedule_rests_from_files_that_failed(tmp_path):
    plan, now = Plan(shop(tmp_path).folder, Schedule.parse("1m"), watch=False), time.time()
    assert (plan.cause(now + 30), plan.cause(now + 60)) == (None, "schedule")
    plan.ended(now + 61, has_succeeded=False)
    assert (plan.cause(now + 200), plan.cause(now + 100 + REST)) == (None, "schedule")


def test_a_schedule_waits_for_a_busy_file_but_not_for_ever(tmp_path):
    plan, now = Plan(shop(tmp_path).folder, Schedule.parse("1m"), watch=False), time.time()
    for delay, cause in ((0, None), (LONGEST_DELAY, "schedule")):
        write(tmp_path, {"hr.csv": "x" * delay})
        assert plan.cause(now + 60 + delay) == cause


def test_a_daily_time_comes_once_a_day_when_the_clocks_change(monkeypatch):
    try:
        with monkeypatch.context() as patch:
            patch.setitem(os.environ, "TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            time.tzset()
            now, days = datetime(2026, 1, 1).timestamp(), []
            for _ in range(365):
                now = Schedule.parse("02:30").after(now) + 600
                days.append(datetime.fromtimestamp(now).timetuple().tm_yday)
    finally:
        time.tzset()
    assert days == list(range(1, 366))


@pytest.mark.parametrize("text", ["", "0s", "15", "24:00", "2:5", "nightly", "-1h"])
def test_a_wrong_schedule_is_named(text):
    with pytest.raises(FederateError, match="such as 15m"):
        Schedule.parse(text)
