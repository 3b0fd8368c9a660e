"""Numbers and places, compared by their distance."""

from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Floats, Hashes, mix
from federate.learn.comparers.base import Codes, Continuous, Grade
from federate.match.comparisons.measures import EARTH_RADIUS_KM


class Number(Continuous):
    grades: ClassVar = [
        Grade("different", 0, 0.15, 1),
        Grade("not far apart", 0.25, 0.05, 0.15),
        Grade("close", 0.5, 0.05, 0.05),
        Grade("very close", 0.75, 0.05, 0.01),
    ]
    equal_by_chance = 0.02

    @cached_property
    def _numbers(self) -> Floats:
        return np.asarray(self.texts.cast(pa.float64()))

    def _similarities(self, x: Codes, y: Codes) -> Floats:
        """A gap counts against the column's spread, as for years, or the numbers' size, as for prices."""
        left, right = self._numbers[x], self._numbers[y]
        size = np.maximum(np.abs(left), np.abs(right))
        unit = np.minimum(size, np.maximum(self.measure.scale, size / 200 * (size > 1e4)))
        gap = np.abs(left - right) / np.maximum(unit, np.finfo(float).tiny)
        return np.interp(gap, [0, 0.03, 0.15, 0.4, 1], [0.99, 0.75, 0.5, 0.25, 0])


class Point(Continuous):
    grades: ClassVar = [
        Grade("far apart", 0, 0.03, 1),
        Grade("within 100 km", 0.2, 0.03, 0.01),
        Grade("within 10 km", 0.4, 0.15, 1e-3),
        Grade("within 1 km", 0.6, 0.2, 1e-4),
        Grade("within 100 m", 0.8, 0.2, 1e-5),
    ]
    equal_by_chance = 1e-5

    @cached_property
    def _radians(self) -> Floats:
        degrees = pc.split_pattern(self.texts, " ").flatten().cast(pa.float64())
        return np.radians(np.asarray(degrees, np.float64)).reshape(-1, 2).T

    def _keys(self) -> Hashes:
        """Cells of about 10 km."""
        north, east = np.floor(np.degrees(self._radians) * 10 + 0.37).astype(np.int64)
        return mix(mix(north, east), 0)

    def _similarities(self, x: Codes, y: Codes) -> Floats:
        left, right = self._radians[:, x], self._radians[:, y]
        north, east = np.sin((left - right) / 2) ** 2
        chord = np.sqrt(north + np.cos(left[0]) * np.cos(right[0]) * east)
        metres = 2000 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord, 1))
        return np.asarray(np.clip(1.2 - np.log10(metres + 1e-3) / 5, 0, 0.99))
