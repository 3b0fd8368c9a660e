"""Answers a batch of queries: shortlist, score, decide, describe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from federate.base.deadline import Deadline
from federate.errors import ConfigError
from federate.live.fetching import Fetcher
from federate.reconcile.describing import described
from federate.reconcile.facts import Facts
from federate.reconcile.likeness import Likeness
from federate.reconcile.linking import linked
from federate.reconcile.queries import read_query
from federate.reconcile.question import Question, question_of
from federate.reconcile.safety import is_safe
from federate.reconcile.scoring import Scored, Scorer
from federate.reconcile.shortlist import Shortlist, Shortlister
from federate.reconcile.terms import Terms
from federate.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class _Outcome:
    question: Question
    shown: list[Scored]
    is_match: bool


def reconcile(snapshot: Snapshot, batch: Mapping[str, object], deadline: Deadline) -> dict[str, Any]:
    """Every key gets a `result`. A query that cannot be read has an empty one, and an `error`."""
    terms, fetcher, likeness = Terms(snapshot), Fetcher(snapshot, deadline), Likeness()
    replies: dict[str, Any] = {key: {"result": []} for key in batch}
    questions = {}
    for key, given in batch.items():
        deadline.check()
        try:
            questions[key] = question_of(snapshot, terms, read_query(given))
        except ConfigError as error:
            replies[key]["error"] = str(error)
    likeness.learn(text for question in questions.values() for text in question.texts)

    shortlister, facts = Shortlister(snapshot, terms, likeness, deadline), Facts(fetcher, terms)
    scorer = Scorer(terms, facts, likeness, deadline)
    asked = {key: (question, shortlister.shortlist(question)) for key, question in questions.items()}
    scorer.read(entity for _, shortlist in asked.values() for entity in shortlist.entities)

    def judged(question: Question, shortlist: Shortlist, links: Mapping[int, bool]) -> _Outcome:
        ranked = scorer.ranked(question, list(dict.fromkeys([*shortlist.entities, *links])), links)
        is_match = is_safe(terms, likeness, question, shortlist, ranked)
        return _Outcome(question, ranked[: question.limit], is_match)

    outcomes = {}
    for key, (question, shortlist) in asked.items():
        outcomes[key] = judged(question, shortlist, {})
        # The LinkMaps take longer than all the rest, so they get only the questions that are still open.
        if not outcomes[key].is_match and (links := linked(snapshot, terms, question)):
            allowed = shortlister.allowed(question)
            outcomes[key] = judged(question, shortlist, {one: links[one] for one in links if allowed[one]})

    lists = described(fetcher, terms, facts, [[one.entity for one in own.shown] for own in outcomes.values()])
    for (key, outcome), entries in zip(outcomes.items(), lists, strict=True):
        replies[key]["result"] = [entry | _verdict(outcome, at) for at, entry in enumerate(entries)]
        if outcome.question.warnings:
            replies[key]["warning"] = " ".join(outcome.question.warnings)
    return replies


def _verdict(outcome: _Outcome, place: int) -> dict[str, Any]:
    one, clues = outcome.shown[place], outcome.question.clues
    likenesses = [("name", one.name), *zip((clue.id for clue in clues), one.agreements, strict=True)]
    features = [(id, round(value, 3)) for id, value in likenesses if value is not None]
    features += [("contradicted", one.is_contradicted)] * bool(clues) + [("linkmap", True)] * one.is_linked
    return {
        "score": round(one.score, 1),
        "match": outcome.is_match and not place,
        "features": [{"id": id, "value": value} for id, value in features],
    }
