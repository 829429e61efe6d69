"""Random number generators ("streams") that are small enough for every card table to have its own.

A stream is a 64-bit linear congruential generator, of which a card takes the top few bits. Seeds go
through SplitMix64's scrambler, so that neighbouring seeds give unrelated streams.
"""

import numpy as np

from .compiled import Array, Record, inlined, record

STREAM = record(state="u8")
MAX_SEED = 2**63 - 1

_MULTIPLIER = np.uint64(0xD1342543DE82EF95)
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@inlined
def scramble(bits: np.uint64) -> np.uint64:
    # The ufuncs wrap around silently in plain Python, where the operators would warn.
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MIX)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MIX)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@inlined
def next_bits(stream: Record) -> np.uint64:
    """Advance the random generator `stream`, and return its 64 bits. Only the high bits are random enough to use."""
    bits: np.uint64 = np.add(np.multiply(stream.state, _MULTIPLIER), _INCREMENT)
    stream.state = bits
    return bits


@inlined
def below(stream: Record, limit: int) -> int:
    """Return a random integer from 0 to `limit` - 1, for a limit under 2**15."""
    return (int(np.int64(next_bits(stream) >> np.uint64(16))) * int(limit)) >> 48


@inlined
def uniform(stream: Record) -> float:
    return int(np.int64(next_bits(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def sample(stream: Record, probabilities: Array) -> int:
    """Return an index drawn with the given probabilities."""
    for index in range(len(probabilities)):
        if probabilities[index] == 1:  # a sure thing takes nothing from the stream
            return index
    point = uniform(stream)
    cumulative = 0.0
    for index in range(len(probabilities)):
        cumulative += probabilities[index]
        if point < cumulative:
            return index
    return 0  # rounding left the sum just short of 1


@inlined
def seed_one(stream: Record, seed: np.uint64) -> None:
    stream.state = scramble(np.add(seed, _INCREMENT))


@inlined
def seed_pair(first: Record, second: Record, seed: np.uint64) -> None:
    """Seed two random generators from one seed, so that their outputs are unrelated."""
    seed_one(first, seed)
    second.state = scramble(first.state ^ _FIRST_MIX)
