"""The colours of figures, as the stylesheet gives them and as people with each kind of colour blindness see them."""

import re
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest

from dra_web.charts import paints
from dra_web.charts.fleet import BANDS

STYLESHEET = (Path(__file__).parents[3] / "static/css/app.css").read_text()
# On linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
VISIONS = {
    "typical": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
    "tritanopia": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.3039]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
SERIES = [paints.series(index) for index in range(paints.SERIES)]


@pytest.fixture(params=[":root {", ':root[data-theme="dark"] {'], ids=["light", "dark"])
def theme(request):
    block = STYLESHEET.partition(request.param)[2].partition("}")[0]
    found = re.findall(r"--([\w-]+): #(\w{6});", block)
    return {name: np.array(list(bytes.fromhex(digits))) / 255 for name, digits in found}


def linear(theme, name):
    """A token or, as in static/charts/traces.js, a percentage of one over the surface."""
    base, _, percent = (name, "", 100) if name in theme else name.rpartition("-")
    rgb = theme["surface"] + (theme[base] - theme["surface"]) * int(percent) / 100
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def lab(rgb):
    xyz = TO_XYZ @ np.clip(rgb, 0, 1) / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def too_close(theme, pairs, least):
    """The pairs of fills that are less than `least` apart in CIELAB for somebody. About 2 can just be noticed."""
    return [
        (vision, one.fill, other.fill)
        for one, other in pairs
        for vision, matrix in VISIONS.items()
        if np.linalg.norm(lab(matrix @ linear(theme, one.fill)) - lab(matrix @ linear(theme, other.fill))) < least
    ]


def test_holders_differ_from_each_other_and_from_free_and_reserved(theme):
    neutral = [(paint, other) for paint in SERIES for other in (paints.FREE, paints.RESERVED)]
    assert too_close(theme, [*combinations(SERIES, 2), *neutral], least=14) == []


def test_each_shade_of_use_differs_from_the_next(theme):
    assert too_close(theme, pairwise(BANDS), least=7) == []


def test_labels_have_the_contrast_that_wcag_asks_for(theme):
    for paint in (*SERIES, *BANDS, *paints.STATES.values(), paints.RESERVED):
        colours = (paint.fill, paints.text_colour(paint))
        darker, lighter = sorted(TO_XYZ[1] @ linear(theme, name) + 0.05 for name in colours)
        assert lighter / darker >= 4.5, paint


def test_the_check_notices_colours_that_only_typical_vision_tells_apart(theme):
    theme |= {"series-1": np.array([0.8, 0.45, 0.2]), "series-2": np.array([0.5, 0.58, 0.2])}
    visions = {vision for vision, _, _ in too_close(theme, [SERIES[:2]], least=14)}
    assert visions == {"protanopia", "deuteranopia"}
