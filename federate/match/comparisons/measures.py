"""Comparisons of quantities: days, numbers and kilometres."""

from abc import abstractmethod
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import Floats, Mask, mix
from federate.base.records import Ids
from federate.cleaning.readers import read_day, read_number, read_point
from federate.match.comparisons.base import MARGIN, Comparison, Keys, all_keys

EARTH_RADIUS_KM = 6371.0088
# Cells are measured in thresholds. Boxes that reach just over half of one overlap when their
# centres match, and each touches at most two cells along an axis.
CELL_WIDTH = 2
BOX_REACH = 0.55
SMALLEST_UNIT = 1e-6
# Beyond this many thresholds from zero, cells grow, to stay wider than a float's rounding.
EVEN_CELLS = 1e11


class Measure(Comparison):
    """Values are points, and two are never closer along an axis than the gap between them."""

    @abstractmethod
    def _read(self) -> Floats:
        """One row of coordinates for each text."""

    @cached_property
    def _points(self) -> Floats:
        return self._read()

    def _gap(self, left: Ids, other: Self, right: Ids) -> Floats:
        """Between these values and those of another list, which may be this one."""
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(self._points[left, 0] - other._points[right, 0]))

    def distance(self, left: Ids, right: Ids) -> Floats:
        return self._gap(left, self, right)

    def judge(self, left: Ids, right: Ids) -> tuple[Mask, Floats]:
        return self._verdict(self.distance(left, right))

    def against(self, text: str, values: Ids) -> tuple[Mask, Floats]:
        return self._verdict(self._gap(values, self._of_one(text), np.zeros_like(values)))

    def _maybe_near(self, text: str) -> Ids:
        values = np.arange(len(self.texts))
        for axis, centre in enumerate(self._of_one(text)._points[0].tolist()):
            reach = (self.threshold + SMALLEST_UNIT) * (1 + MARGIN) + abs(centre) * MARGIN
            along = self._points[values, axis]
            values = values[(along >= centre - reach) & (along <= centre + reach)]
        return values

    def _verdict(self, gap: Floats) -> tuple[Mask, Floats]:
        holds = gap <= self.threshold
        if not self.threshold:
            return holds, holds.astype(np.float64)
        share = np.minimum(gap, 2 * self.threshold) / self.threshold
        # Rounded, so that 0.9 and 1.1 are equally like 1.0.
        return holds, (1 - share / 2).round(9)

    def readable(self) -> Mask:
        return ~np.isnan(self._points[:, 0])

    def order(self) -> Ids:
        by_text = super().order()
        return by_text[np.lexsort(self._points[by_text].T[::-1])]

    def keys(self, values: Ids) -> Keys:
        """The cells of a grid that a small box around each point touches."""
        unit = max(self.threshold, SMALLEST_UNIT)
        points = np.arcsinh(self._points[values] / EVEN_CELLS / unit) * EVEN_CELLS
        low, high = (np.floor((points + reach) / CELL_WIDTH) for reach in (-BOX_REACH, BOX_REACH))
        parts = []
        for corner in product((0, 1), repeat=points.shape[1]):
            rows = np.flatnonzero((low + corner <= high).all(axis=1))
            keys = np.zeros(len(rows), np.uint64)
            for axis in (low[rows] + corner).T:
                keys = mix(keys, axis.astype(np.int64))
            parts.append((values[rows], keys))
        return all_keys(parts)


class DateDifference(Measure):
    def _read(self) -> Floats:
        return np.array([read_day(text) for text in self.texts.to_pylist()], np.float64).reshape(-1, 1)


class NumberDifference(Measure):
    @cached_property
    def _decimals(self) -> NDArray[np.object_]:
        return np.array([read_number(text) for text in self.texts.to_pylist()], object)

    def _read(self) -> Floats:
        return self._decimals.astype(np.float64).reshape(-1, 1)

    def _gap(self, left: Ids, other: Self, right: Ids) -> Floats:
        """Subtracts in decimal wherever a pair may match: in floats, 1.1 - 1.0 is more than 0.1."""
        gap = super()._gap(left, other, right)
        magnitude = np.maximum(np.abs(self._points[left, 0]), np.abs(other._points[right, 0]))
        close = gap <= self.threshold + 8 * np.spacing(magnitude)
        gap[close] = np.abs(self._decimals[left[close]] - other._decimals[right[close]])
        return gap


class GeoDistance(Measure):
    """Places are points in space, which spares the poles and the date line any special case."""

    def _read(self) -> Floats:
        degrees = np.array([read_point(text) for text in self.texts.to_pylist()], np.float64)
        latitude, longitude = np.radians(degrees.reshape(-1, 2)).T
        ring = np.cos(latitude)
        axes = np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)
        return np.column_stack([EARTH_RADIUS_KM * axis for axis in axes])

    def _gap(self, left: Ids, other: Self, right: Ids) -> Floats:
        chord = np.linalg.norm(self._points[left] - other._points[right], axis=1)
        arc: Floats = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS_KM), 1))
        return arc.round(9)
