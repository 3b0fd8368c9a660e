"""Whether the best candidate may be matched without a person's look."""

from collections.abc import Sequence

from federate.reconcile.likeness import Likeness
from federate.reconcile.question import Question
from federate.reconcile.scoring import Scored, points_of
from federate.reconcile.shortlist import Shortlist
from federate.reconcile.terms import Terms

# Likenesses of names. One letter makes another person, but hardly another title.
_CLOSE = 0.8
_SAME = 0.97
_SAME_TITLE, _TITLE_WORDS = 0.95, 5
_NAMESAKE_WITHIN = 0.1
# The namesakes to be expected, from which a name is too common to match alone.
_COMMON = 0.02

# In points.
_SUPPORT = 10
_LEAD = 3
_LEAD_ON_NAMESAKE = 6


def is_safe(
    terms: Terms, likeness: Likeness, question: Question, shortlist: Shortlist, ranked: Sequence[Scored]
) -> bool:
    if not ranked or question.warnings or (best := ranked[0]).is_contradicted:
        return False
    return best.entity == question.identified or (
        (best.is_linked or best.entity not in shortlist.crowded)
        and _is_enough(terms, likeness, question, shortlist, best)
        and all(_leads(best, rival) for rival in ranked[1:])
    )


def _is_enough(
    terms: Terms, likeness: Likeness, question: Question, shortlist: Shortlist, best: Scored
) -> bool:
    """Even with no rival, the right entity may be one that the federation lacks."""
    pairs = zip(question.clues, best.agreements, strict=True)
    equal = [clue for clue, agreement in pairs if agreement == 1 and not clue.name_part]
    if best.name is None:
        return best.is_linked or any(terms.is_key(clue.path[-1]) for clue in equal)
    if best.is_linked or sum(points_of(terms, clue) for clue in equal) >= _SUPPORT:
        return best.name >= _CLOSE
    is_title = len(likeness.words(question.names[0])) >= _TITLE_WORDS
    return best.name >= (_SAME_TITLE if is_title else _SAME) and shortlist.expected_namesakes < _COMMON


def _leads(best: Scored, rival: Scored) -> bool:
    is_namesake = (best.name or 0) - (rival.name or 0) < _NAMESAKE_WITHIN and not rival.is_contradicted
    return best.points - rival.points >= (_LEAD_ON_NAMESAKE if is_namesake else _LEAD)
