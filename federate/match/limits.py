"""How much work a rule may take, and in what portions."""

from dataclasses import dataclass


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

    def kept_for(self, values: int) -> int:
        return self.kept + self.kept_per_value * values


DEFAULT_LIMITS = Limits()
