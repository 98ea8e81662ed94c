"""Random number generators that depend only on the seed, a purpose and indices."""

import zlib

import numpy as np

from biasvar.arrays import Array

SEED_LIMIT = 2**31 - 1  # other libraries take 32-bit signed seeds


def make_rng(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    """Return an independent generator for each `purpose` and `indices`."""
    return np.random.default_rng(_make_seed_sequence(seed, purpose, *indices))


def draw_uniforms(seed: int, purpose: str, replicates: range, count: int) -> Array:
    """Return (replicates, count) uniforms. A row depends on its replicate, and not on the range.

    Each replicate has its own segment of one stream, which is far faster than a generator each.
    """
    bit_generator = np.random.PCG64(_make_seed_sequence(seed, purpose))
    rng = np.random.Generator(bit_generator)
    uniforms = np.empty((len(replicates), count))
    bit_generator.advance(replicates.start * count)
    for row in uniforms:
        rng.random(out=row)
        bit_generator.advance((replicates.step - 1) * count)
    return uniforms


def draw_estimator_seed(rng: np.random.Generator) -> int:
    """Return a `random_state` for one fit."""
    return int(rng.random() * SEED_LIMIT)


def _make_seed_sequence(seed: int, purpose: str, *indices: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *indices))
