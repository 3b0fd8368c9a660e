"""The few entities worth scoring: those that share the most, and the rarest, words with a question.

Search needs every word. A cell may have a title or a middle name that no source has, so here any will do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import log, prod

import numpy as np

from federate.base.arrays import NO_IDS, Mask, distinct
from federate.base.deadline import Deadline
from federate.query.census import marked, of_class
from federate.query.search import bearers
from federate.reconcile.holders import holders
from federate.reconcile.likeness import Likeness
from federate.reconcile.question import Question
from federate.reconcile.terms import Terms
from federate.snapshot.snapshot import Snapshot

_USUAL = 20
_MOST_NAMESAKES = 200
_FEW_BEARERS = 5
_MOST_WORDS = 20
_MOST_WORDS_OF_A_VALUE = 6
# What a word weighs in an entity's names, and in its other texts.
_OF_NAME, _OF_VALUE = (1, 0.4), (0, 0.5)


@dataclass(frozen=True)
class Shortlist:
    entities: list[int]
    crowded: set[int]  # those of them that fit no better than one that was left out
    expected_namesakes: float


class Shortlister:
    def __init__(self, snapshot: Snapshot, terms: Terms, likeness: Likeness, deadline: Deadline) -> None:
        self._snapshot, self._terms, self._likeness, self._deadline = snapshot, terms, likeness, deadline
        # By node, with one more for NONE.
        self._scratch = np.zeros(len(snapshot.dictionary) + 1, np.float32)

    def shortlist(self, question: Question) -> Shortlist:
        totals, allowed = np.zeros_like(self._scratch), self.allowed(question)
        named = (word for name in question.names for word in self._likeness.words(name)[:_MOST_WORDS])
        counts = [self._add(totals, word, _OF_NAME) for word in dict.fromkeys(named)]
        for clue in question.clues:
            given = dict.fromkeys(word for text in clue.texts for word in self._likeness.words(text))
            for word in list(given)[: 0 if clue.name_part else _MOST_WORDS_OF_A_VALUE]:
                self._add(totals, word, _OF_VALUE)
        totals[:-1] *= allowed
        totals[-1] = 0
        if not question.names or _tied(totals) > _USUAL:
            # Dates, numbers and references have no words. Reading their columns is slower, so it comes last.
            for clue in question.clues:
                self._deadline.check()
                found = holders(self._snapshot, self._terms, clue)
                totals[found[allowed[found]]] += self._rarity(len(found))

        size = max(_USUAL, question.limit, min(_tied(totals), _MOST_NAMESAKES))
        found = np.flatnonzero(totals > 0)
        if len(found) > size:
            found = found[np.argpartition(-totals[found], size)[: size + 1]]
        found = found[np.lexsort((found, -totals[found]))]
        listed, left_out = found[:size].tolist(), totals[found[size:]].max(initial=0)
        crowded = {one for one in listed if totals[one] <= left_out}
        if question.identified is not None and allowed[question.identified]:
            listed.append(question.identified)
        return Shortlist(listed, crowded, self._expected_namesakes(counts))

    def allowed(self, question: Question) -> Mask:
        """By node, whether it is an entity of the types that were asked for."""
        each = [marked(self._snapshot, of_class(self._snapshot, iri)) for iri in question.types]
        is_entity = self._snapshot.membership.sizes > 0
        if not each:
            return is_entity
        return is_entity & reduce(np.logical_and if question.needs_all_types else np.logical_or, each)

    def _add(self, totals: np.ndarray, word: str, weights: tuple[float, float]) -> int:
        """Returns the number of entities with that very word in their names."""
        self._deadline.check()
        fits = bearers(self._snapshot, word, *weights)
        for score, entities in fits:
            self._scratch[entities] = score
        found = np.concatenate([NO_IDS, *(entities for _, entities in fits)])
        totals[found] += self._scratch[found] * self._rarity(len(found))
        self._scratch[found] = 0
        return len(distinct(np.concatenate([NO_IDS, *(entities for score, entities in fits if score == 1)])))

    def _expected_namesakes(self, counts: Sequence[int]) -> float:
        """If a name's words came together by chance. A few bearers say nothing of how common a word is."""
        if len(counts) < 2 or min(counts) < _FEW_BEARERS:
            return 0
        entities = max(self._snapshot.manifest.account.entities, 1)
        return entities * prod((count - 1) / entities for count in counts)

    def _rarity(self, count: int) -> float:
        return log(2 + self._snapshot.manifest.account.records / max(count, 1))


def _tied(totals: np.ndarray) -> int:
    """How many share the first place."""
    return int(np.count_nonzero(totals == best)) if (best := totals.max()) else 0
