"""Recognising writing and the ticks of a ruler: ink strokes of one size, close together in a row."""

from itertools import combinations

import cv2
import numpy as np

from morpho.imaging.appearance import Appearance, form_of
from morpho.imaging.masks import closed, padded
from morpho.imaging.neighbours import boxes_near, boxes_of
from morpho.imaging.particles import Particle, box_around, gap_between, particles_in

_WIDEST_SPACE = 0.9  # of a letter's height
_FEWEST_TICKS = 8
_WIDEST_BREAK = 0.06  # of a letter's height
_LEAST_WORN = 25  # pixels; smaller print is whole or unreadable
_STOUTEST_WORN = 4.0


def _groups(strokes: list[Particle]) -> list[tuple[list[Particle], int]]:
    """Chains of neighbouring strokes, each with the number that stand in line between two others."""
    boxes = boxes_of(strokes)
    links: list[set[int]] = [set() for _ in strokes]
    for index, one in enumerate(strokes):
        for other in boxes_near(boxes, one, _WIDEST_SPACE * one.length):
            two = strokes[other]
            shorter, longer = sorted((one.length, two.length))
            if other > index and longer < 4 * shorter and gap_between(one, two)[0] < _WIDEST_SPACE * shorter:
                links[index].add(other)
                links[other].add(index)

    def in_line(index: int) -> bool:
        steps = [complex(*(strokes[other].centre - strokes[index].centre)) for other in links[index]]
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


def _mended(pieces: list[Particle]) -> list[Particle]:
    """Worn or dotted print, with the pieces of each letter put together."""
    boxes, taken, letters = boxes_of(pieces), set(), []
    for index in sorted(range(len(pieces)), key=lambda index: -pieces[index].length):
        if index in taken or pieces[index].length < _LEAST_WORN or pieces[index].solidity > 0.8:
            continue
        gap = _WIDEST_BREAK * pieces[index].length
        near = [
            other
            for other in boxes_near(boxes, pieces[index], 0.5 * pieces[index].length)
            if other not in taken
        ]
        box, margin = box_around([pieces[other] for other in near]), int(gap) + 2
        ink = np.bitwise_or.reduce([pieces[other].placed_in(box) for other in near])
        whole = particles_in(closed(padded(ink, margin), gap), box.left - margin, box.top - margin)
        for letter in whole:
            held = {other for other in near if letter.holds(pieces[other])}
            if index in held:
                taken |= held
                letters.append(letter)
    return letters


def _is_tick(stroke: Particle) -> bool:
    width, height = sorted(cv2.minAreaRect(stroke.hull)[1])
    return height > 6 * width and stroke.solidity > 0.6


def lettered_areas(objects: list[Appearance], tallest: float) -> list[tuple[str, np.ndarray, float]]:
    """Each "label" or "ruler" among the objects, with its four corners and the height of its marks."""
    ink = [seen for seen in objects if seen.particle.length <= tallest and not seen.is_brown]
    clean = [seen.particle for seen in ink if seen.form.is_stroke]
    worn = _mended(
        [
            seen.particle
            for seen in ink
            if seen.form.slenderness > _STOUTEST_WORN or seen.particle.length < _LEAST_WORN
        ]
    )
    areas = []
    for group, in_line in _groups(clean) + _groups([letter for letter in worn if form_of(letter).is_stroke]):
        bent, ticks = sum(stroke.solidity < 0.8 for stroke in group), sum(map(_is_tick, group))
        if in_line >= max(len(group) / 3, 1) and (bent >= max(len(group) / 3, 2) or ticks >= _FEWEST_TICKS):
            height = float(np.median([stroke.length for stroke in group]))
            centre, sides, angle = cv2.minAreaRect(np.concatenate([stroke.hull for stroke in group]))
            reason = "ruler" if ticks > 2 * bent else "label"
            # Wide enough for dots, a ruler's digits, and a letter at either end that was not recognised.
            grown = tuple(
                side + height * (4 if side == max(sides) or reason == "ruler" else 1) for side in sides
            )
            areas.append((reason, cv2.boxPoints((centre, grown, angle)), height))
    return areas
