"""Recognising writing and the ticks of a ruler: ink strokes of one size, close together in a row."""

from itertools import combinations

import cv2
import numpy as np

from morpho.imaging.appearance import Appearance
from morpho.imaging.neighbours import boxes_near, boxes_of
from morpho.imaging.particles import gap_between

_WIDEST_SPACE = 0.9  # of a letter's height
_FEWEST_TICKS = 8


def _groups(strokes: list[Appearance]) -> list[tuple[list[Appearance], int]]:
    """Chains of neighbouring strokes, each with the number that stand in line between two others."""
    boxes = boxes_of([stroke.particle for stroke in strokes])
    links: list[set[int]] = [set() for _ in strokes]
    for index, stroke in enumerate(strokes):
        one = stroke.particle
        for other in boxes_near(boxes, one, _WIDEST_SPACE * one.length):
            two = strokes[other].particle
            shorter, longer = sorted((one.length, two.length))
            if other > index and longer < 4 * shorter and gap_between(one, two)[0] < _WIDEST_SPACE * shorter:
                links[index].add(other)
                links[other].add(index)

    def in_line(index: int) -> bool:
        steps = [
            complex(*(strokes[other].particle.centre - strokes[index].particle.centre))
            for other in links[index]
        ]
        return any((a * b.conjugate()).real < -0.85 * abs(a * b) for a, b in combinations(steps, 2))

    groups, seen = [], set()
    for start in range(len(strokes)):
        if start not in seen:
            seen.add(start)
            members = [start]
            for member in members:
                members += sorted(links[member] - seen)
                seen |= links[member]
            groups.append(([strokes[member] for member in members], sum(map(in_line, members))))
    return groups


def lettered_areas(objects: list[Appearance], tallest: float) -> list[tuple[str, np.ndarray, float]]:
    """Each "label" or "ruler" among the objects, with its four corners and the height of its marks."""
    strokes = [o for o in objects if o.particle.length <= tallest and o.is_stroke and not o.is_brown]
    areas = []
    for group, in_line in _groups(strokes):
        if in_line < max(len(group) / 3, 1):
            continue
        bent = sum(stroke.solidity < 0.65 for stroke in group)
        ticks = sum(stroke.solidity > 0.6 and stroke.slenderness > 5 for stroke in group)
        if bent >= max(len(group) / 3, 2) or ticks >= _FEWEST_TICKS:
            height = float(np.median([stroke.particle.length for stroke in group]))
            centre, sides, angle = cv2.minAreaRect(np.concatenate([stroke.particle.hull for stroke in group]))
            # Wide enough for the dots, and for a letter at either end that was not recognised.
            grown = tuple(side + height * (3 if side == max(sides) else 1) for side in sides)
            areas.append(
                ("ruler" if ticks > 2 * bent else "label", cv2.boxPoints((centre, grown, angle)), height)
            )
    return areas
