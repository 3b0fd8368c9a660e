"""How much work a rule may take, and in what portions."""

from dataclasses import dataclass, replace

from federate.partitions.workers import Workers

# Working memory: for a member of a block that is narrowed, a distinct text's keys, and a row of a portion.
_MEMBER_BYTES, _KEYS_BYTES, _PORTION_BYTES = 150, 1500, 128


def narrowing_bytes(members: int, texts: int) -> int:
    return members * _MEMBER_BYTES + min(members, texts) * _KEYS_BYTES


@dataclass(frozen=True)
class Limits:
    # Pairs that one rule may compare: some minutes of work.
    compared: int = 2_000_000_000
    # Pairs or rows that one step may keep in memory, beyond `kept_per_value` for each value read.
    kept: int = 20_000_000
    kept_per_value: int = 4
    # Pairs compared at a time; small enough for the processor's cache.
    batch: int = 1 << 16
    # Rows sorted at a time while narrowing blocks.
    portion: int = 1 << 21
    # A block with no more pairs than this for each member is cheaper to compare than to narrow.
    pairs_per_member: int = 48
    # The pairs of a block that is worth sieving.
    least_sieved: int = 1 << 10
    most_sieved: int = 1 << 22
    # Members of large blocks that are narrowed together.
    narrowed: int = 1 << 20
    # In a divided search, a block with more profiles than this is searched apart.
    crowded: int = 20_000

    def kept_for(self, values: int) -> int:
        return self.kept + self.kept_per_value * values

    def within(self, workers: Workers) -> "Limits":
        """With portions that suit a task's memory. What is refused does not depend on it."""
        portion = self.portion // workers.parts(self.portion * _PORTION_BYTES)
        narrowed = self.narrowed // workers.parts(narrowing_bytes(self.narrowed, self.narrowed))
        return replace(self, portion=max(portion, 1), narrowed=max(narrowed, 1))


DEFAULT_LIMITS = Limits()
