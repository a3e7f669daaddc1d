"""One beetle, painted from above or below and turned to lie on the tray."""

from dataclasses import dataclass

import cv2
import numpy as np

from morpho.showcase.limbs import Segment, pose_feelers, pose_legs
from morpho.showcase.species import Colour, Form

# Where each part begins and ends, in body lengths from the front of the head.
HEAD, PRONOTUM, ELYTRA = (0.0, 0.19), (0.15, 0.385), (0.375, 1.0)
_FINEST_PX_PER_MM = 20  # coarser beetles are painted at twice the size and reduced
_LAMPS = ((-0.5, -0.45, 0.74, 1.0), (0.62, 0.1, 0.78, 0.45))  # direction on the tray, and strength
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Sprite:
    """`pixels` is (rows, columns, 4) float32: sRGB on 0-255 multiplied by the opacity, then the opacity."""

    pixels: np.ndarray

    @property
    def size(self) -> np.ndarray:
        """Width and height in pixels."""
        return np.array(self.pixels.shape[1::-1])


class _Canvas:
    """A beetle with its head up. Positions are in body lengths, as in `limbs`."""

    def __init__(self, limbs: list[Segment], scale: float, turn: float) -> None:
        points = np.array([segment.end for segment in limbs] + [(-0.3, 0), (0.3, 1)])
        self.corner, self.scale = points.min(axis=0) - 0.04, scale
        width, height = np.ceil((points.max(axis=0) + 0.04 - self.corner) * scale).astype(int)
        self.pixels = np.zeros((height, width, 4), np.uint8)
        cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
        self.lamps = [((cos * x - sin * y, sin * x + cos * y, z), power) for x, y, z, power in _LAMPS]

    def limbs(self, segments: list[Segment], colour: Colour) -> None:
        """Paint each stick three times, ever narrower and lighter, so that it looks round."""
        stations = np.array([-0.06, 0.04, 0.45, 0.92, 1.06])[:, None]
        for segment in segments:
            along = segment.end - segment.start
            across = np.array([-along[1], along[0]]) / np.hypot(*along)
            first, middle, last = segment.radii
            offsets = np.array([first / 2, first, middle, last, last / 2])[:, None] * across
            axis = segment.start + stations * along
            for share, gain, gleam in ((1, 0.7, 0), (0.62, 1, 0), (0.2, 1.15, 16)):
                outline = (
                    np.vstack([axis + share * offsets, (axis - share * offsets)[::-1]]) - self.corner
                ) * self.scale
                paint = (*(gain * level + gleam for level in colour), 255)
                corners = np.rint(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
                cv2.fillPoly(self.pixels, [corners], paint, cv2.LINE_8, _SUBPIXEL_BITS)

    def part(self, span: tuple[float, float], width: float, profile: list[float], x: float = 0) -> "_Part":
        """A dome whose outline follows `profile`, its relative width at even steps from front to back."""
        left, top = np.floor((np.array([x - width / 2, span[0]]) - self.corner) * self.scale).astype(int) - 1
        right, bottom = (
            np.ceil((np.array([x + width / 2, span[1]]) - self.corner) * self.scale).astype(int) + 2
        )
        xs = (np.arange(left, right, dtype=np.float32) / self.scale + self.corner[0] - x)[None]
        ys = (np.arange(top, bottom, dtype=np.float32) / self.scale + self.corner[1])[:, None]
        along = (ys - span[0]) / (span[1] - span[0])
        # Fitting the squared width gives round ends where the profile falls to zero.
        squared = np.polyfit(np.linspace(0, 1, len(profile)), np.square(profile), len(profile) - 1)
        half = width / 2 * np.sqrt(np.maximum(np.polyval(squared, along.clip(0, 1)), 1e-6))
        return _Part(self, self.pixels[top:bottom, left:right], along, xs / half, half)


class _Part:
    """`along` runs from 0 to 1 down the part and `across` from -1 to 1."""

    def __init__(
        self, canvas: _Canvas, window: np.ndarray, along: np.ndarray, across: np.ndarray, half: np.ndarray
    ) -> None:
        self.canvas, self.window, self.along, self.across = canvas, window, along, across
        self.inside = (np.abs(across) <= 1) & (along >= 0) & (along <= 1)
        ends = (4 * along * (1 - along)).clip(0, 1) ** 0.22
        self.height = 0.62 * half * ends * np.sqrt((1 - across**2).clip(0))

    def paint(
        self,
        colour: Colour | np.ndarray,
        metallic: float,
        rng: np.random.Generator,
        grooves: np.ndarray | float = 0,
    ) -> None:
        """Shade the dome. `grooves`, from 0 to 1, are cut into it and darkened."""
        relief = ((self.height - 0.0016 * grooves) * self.canvas.scale).astype(np.float32)
        relief += 0.07 * rng.standard_normal(relief.shape, np.float32)
        slope_y, slope_x = np.gradient(cv2.GaussianBlur(relief, (0, 0), 0.7))
        norm = np.sqrt(1 + slope_x**2 + slope_y**2)
        light, gloss = np.full_like(norm, 0.42), np.zeros_like(norm)
        for (x, y, z), power in self.canvas.lamps:
            light += 0.5 * power * ((z - x * slope_x - y * slope_y) / norm).clip(0)
            facing = ((z + 1 - x * slope_x - y * slope_y) / norm / np.sqrt(2 + 2 * z)).clip(0.5, 1)
            gloss += power * (0.3 * facing**18 + 0.7 * facing**110)
        colour = np.asarray(colour, np.float32)
        sheen = (1 - metallic) * np.array([84, 88, 96]) + metallic * (colour * 0.85 + 34)
        shade = np.asarray(1 - 0.42 * grooves)[..., None]
        shaded = (colour * light[..., None] + sheen * gloss[..., None]) * shade
        self.window[self.inside, :3] = shaded[self.inside].clip(0, 255)
        self.window[self.inside, 3] = 255


def _line(position: np.ndarray, at: float, width: float) -> np.ndarray:
    return np.exp(-(((position - at) / width) ** 2))


def _paint_back(part: _Part, form: Form, rng: np.random.Generator) -> None:
    striae = np.cos(np.arcsin(part.across.clip(-1, 1)) * form.striae * 2) ** 2
    punctures = 0.8 + 0.2 * np.cos(part.along * 260)
    grooves = np.maximum(0.75 * striae**4 * punctures, _line(part.across, 0, 0.03))
    colour = np.array(form.elytra)
    if form.spots:
        spots = sum(_line(part.along, at, 0.11) for at in (0.2, 0.66)) * _line(abs(part.across), 0.62, 0.42)
        colour = colour + (8 * (spots[..., None] - 0.4)).clip(0, 1) * (np.array(form.spots) - colour)
    part.paint(colour, form.metallic, rng, grooves)


def _paint_belly(part: _Part, form: Form, rng: np.random.Generator) -> None:
    arched = part.along + 0.04 * part.across**2
    plates = sum(_line(arched, at, 0.009) for at in (0.14, 0.34, 0.5, 0.62, 0.74, 0.86))
    rim = (25 * (abs(part.across) - 0.84)).clip(0, 1)[..., None]
    colour = (1 - rim) * np.array(form.underside) + rim * np.array(form.elytra)
    part.paint(colour, 0.3, rng, np.maximum(plates, _line(abs(part.across), 0.84, 0.03)))


def _paint_body(canvas: _Canvas, form: Form, ventral: bool, rng: np.random.Generator) -> None:
    forebody = tuple(np.add(form.forebody, form.underside) / 2) if ventral else form.forebody
    for side in (-1, 1):
        eye = canvas.part((0.06, 0.115), 0.05, [0, 1, 0], side * (form.head_width / 2 - 0.016))
        eye.paint((30, 26, 24), 0, rng)
    head = canvas.part(HEAD, 0.94 * form.head_width, [0.45, 0.92, 1, 0.85])
    furrows = _line(abs(head.across), 0.45, 0.12) * _line(head.along, 0.3, 0.2)
    head.paint(forebody, form.metallic, rng, 0.7 * furrows)
    hind = canvas.part(ELYTRA, form.elytra_width, [0.5, 0.91, 0.98, 1, 0.93, 0.72, 0])
    (_paint_belly if ventral else _paint_back)(hind, form, rng)
    base = form.pronotum_base
    shield = canvas.part(PRONOTUM, form.pronotum_width, [0.66, 0.97, (1.96 + base) / 3, base])
    pits = _line(abs(shield.across), 0.55, 0.14) * _line(shield.along, 0.85, 0.16)
    midline = _line(shield.across, 0, 0.035) * _line(shield.along, 0.5, 0.4)
    shield.paint(forebody, form.metallic, rng, 0 if ventral else 0.8 * np.maximum(pits, midline))


def _turned(pixels: np.ndarray, turn: float) -> np.ndarray:
    side = int(np.hypot(*pixels.shape[:2])) + 2
    centre = np.array(pixels.shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(centre), turn, 1)
    matrix[:, 2] += side / 2 - centre
    turned = cv2.warpAffine(pixels, matrix, (side, side))
    left, top, width, height = cv2.boundingRect((turned[..., 3] > 0).astype(np.uint8))
    return turned[top : top + height, left : left + width]


def draw_beetle(form: Form, px_per_mm: float, turn: float, ventral: bool, pose: int) -> Sprite:
    """Paint a beetle, turned anticlockwise by `turn` degrees from head up.

    The same `pose` seed gives the same stiff limbs, mirrored in the ventral view.
    """
    rng = np.random.default_rng(pose)
    legs, feelers = pose_legs(form, rng), pose_feelers(form, rng)
    if ventral:
        legs, feelers = (
            [Segment(s.start * (-1, 1), s.end * (-1, 1), s.radii) for s in limbs] for limbs in (legs, feelers)
        )
    oversampling = 2 if px_per_mm < _FINEST_PX_PER_MM else 1
    canvas = _Canvas(legs + feelers, form.length * px_per_mm * oversampling, turn)
    canvas.limbs(feelers if ventral else feelers + legs, form.limbs)
    _paint_body(canvas, form, ventral, rng)
    if ventral:
        canvas.limbs(legs, form.limbs)
    pixels = canvas.pixels.astype(np.float32)
    pixels[..., 3] /= 255
    reduced = cv2.resize(pixels, None, fx=1 / oversampling, fy=1 / oversampling, interpolation=cv2.INTER_AREA)
    return Sprite(_turned(reduced, turn))
