"""Ridge logistic regression with soft labels and slopes that cannot be negative."""

import numpy as np

from federate.base.arrays import Floats, Mask
from federate.learn.weights.scoring import Features, probability

RIDGE = 0.1
MOST_STEPS, LONGEST_STEP, SHORTEST_STEP = 25, 4, 0.1


def fit_logistic(
    features: Features, labels: Floats, weights: Floats, is_signed: Mask, start: Floats
) -> Floats:
    """By Newton's method, in natural log odds. The first feature is the constant."""
    slopes, ridge = start, np.where(np.arange(len(start)), RIDGE, 1e-3)
    for _ in range(MOST_STEPS):
        chances = probability(slopes.astype(np.float32) @ features / np.log(2))
        gradient = features @ (weights * (chances - labels)).astype(np.float32) + ridge * slopes
        spread = weights * chances * (1 - chances)
        # Pairs that are far from doubt add next to nothing to the curvature.
        near = np.flatnonzero(spread > 1e-4)
        scaled = features.take(near, 1) * np.sqrt(spread[near]).astype(np.float32)
        step = _bounded_step((scaled @ scaled.T) + np.diag(ridge + 1e-2), gradient, slopes, is_signed)
        slopes = slopes + step / max(1, np.abs(step).max() / LONGEST_STEP)
        if np.abs(step).max() < SHORTEST_STEP:
            break
    return slopes


def _bounded_step(curvature: Floats, gradient: Floats, slopes: Floats, is_signed: Mask) -> Floats:
    """Slopes that would fall below zero are held there, and the others solved for again."""
    is_free = is_signed | (slopes > 0) | (gradient < 0)
    while True:
        step = np.where(is_free, 0, -slopes)
        pull = -(gradient + curvature @ step)[is_free]
        step[is_free] = np.linalg.solve(curvature[np.ix_(is_free, is_free)], pull)
        is_below = is_free & ~is_signed & (slopes + step < 0)
        if not is_below.any():
            return step
        is_free &= ~is_below
