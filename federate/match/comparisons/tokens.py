"""The keys that near sequences of tokens must share."""

from itertools import combinations
from math import comb

import numpy as np

from federate.base.arrays import distinct, mix
from federate.base.records import Ids
from federate.cleaning.tokens import Tokens
from federate.match.comparisons.base import Keys, all_keys

# Past this many tokens to a key, further ones hardly make it rarer.
LONGEST_KEY = 6
KEYS_PER_VALUE = 55


def _subsequence_keys(rows: Ids, table: Ids, length: int) -> Keys:
    """A key for each way to pick `length` of the table's columns."""
    picks = np.array(list(combinations(range(table.shape[1]), length)), np.int64)
    keys = np.zeros((len(rows), len(picks)), np.uint64)
    for column in picks.T:
        keys = mix(keys, table[:, column])
    return np.repeat(rows, len(picks)), keys.ravel()


def deletion_keys(texts: Tokens, deletions: int) -> Keys:
    """What is left of each sequence after up to so many deletions."""
    parts = []
    for size in distinct(texts.sizes).tolist():
        rows = np.flatnonzero(texts.sizes == size)
        table = texts.take(rows).tokens.reshape(len(rows), size)
        parts += [_subsequence_keys(rows, table, size - lost) for lost in range(min(deletions, size) + 1)]
    return all_keys(parts)


def overlap_keys(sets: Tokens, slack: Ids, keys_per_set: int) -> Keys:
    """Keys shared by any two sets of which each has at most its `slack` tokens that the other lacks.

    The k rarest tokens that two such sets share are among the first slack + k of each, so every
    choice of k from those is a key. A longer key is rarer, so k is as large as the budget allows.
    Sets that run out of tokens go on with fillers that all sets share.
    """
    slack = np.minimum(slack, sets.sizes)
    groups = [(spare, np.flatnonzero(slack == spare)) for spare in distinct(slack).tolist()]
    affordable = (
        length
        for length in range(2, LONGEST_KEY + 1)
        if sum(len(rows) * comb(spare + length, length) for spare, rows in groups)
        <= keys_per_set * len(slack)
    )
    length = max(affordable, default=1)
    tokens = np.append(sets.tokens, 0)
    parts = []
    for spare, rows in groups:
        position, sizes = np.arange(spare + length), sets.sizes[rows, None]
        own = tokens[sets.starts[rows, None] + np.minimum(position, sizes)]
        parts.append(_subsequence_keys(rows, np.where(position < sizes, own, sizes - position - 1), length))
    return all_keys(parts)
