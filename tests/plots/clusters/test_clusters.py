import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from mdltable.errors import InputError
from mdltable.plots.clusters.colours import _oklab, cluster_colours
from mdltable.table.clusters.series import find_series, is_monthly


def placed(lat, lon):
    frame = pd.DataFrame({"lat": lat, "lon": lon, "value": np.arange(len(lat), dtype=float)})
    return frame.mdl.cluster("kmeans", n_clusters=2)


def curves(axes):
    return {each.get_label(): each.get_segments()[0][:, 1] for each in axes.collections[2:]}


def test_like_clusters_get_like_colours_but_never_the_same(cells):
    north = cells[cells.lat > 0]
    fit = north.mdl.cluster("kmeans", fields=["t*", "p*"], n_clusters=12)
    apart = pdist(cluster_colours(fit)[:-1])
    assert spearmanr(apart, pdist(fit.clusters[fit.columns] / fit.ranges)).statistic > 0.5
    assert apart.min() > 0.04


@pytest.mark.parametrize("fields", ["t*", None])
def test_a_climate_has_one_colour_in_both_hemispheres(fields):
    summer = -np.cos(np.arange(12) * np.pi / 6)
    climates = [10 + 12 * summer, 10 - 12 * summer, 22 + summer, -2 + 12 * summer]
    frame = pd.DataFrame(np.repeat(climates, 5, axis=0), columns=range(1, 13)).add_prefix("t")
    frame = frame.assign(lat=np.repeat([45, -45, 5, 70], 5), lon=0)
    fit = frame.mdl.cluster("kmeans", fields=fields, n_clusters=4)
    assert pdist(_oklab(cluster_colours(fit))[fit.assignments.cluster[::5]]).argmin() == 0


def test_a_grid_is_tiled_in_its_clusters_colours_beside_the_labels(fit, cells, extents):
    figure = fit.plot(labels="zone", cells=cells)
    (tiles,), (zones,) = (axes.collections for axes in figure.axes)
    assert isinstance(tiles, PolyCollection)
    middles = [tile.vertices[:4].mean(axis=0) for tile in tiles.get_paths()]
    assert np.allclose(middles, fit.places[["lon", "lat"]])
    assert np.allclose(tiles.get_facecolor()[:, :3], cluster_colours(fit)[fit.assignments.cluster])
    shades = np.unique(zones.get_facecolor(), axis=0, return_inverse=True)[1]
    assert np.array_equal(pd.factorize(shades)[0], pd.factorize(cells.zone)[0])
    assert len(extents(figure, figure.axes[0].texts)) == len(fit.clusters)


def test_stations_are_dots_and_those_without_a_place_are_counted():
    lat, lon = np.random.default_rng(0).uniform(-60, 60, (2, 50)).round(1)
    lat[:3] = np.nan
    (axes,) = placed(lat, lon).plot().axes
    assert isinstance(axes.collections[0], PathCollection)
    assert len(axes.collections[0].get_offsets()) == 47
    assert "3 of 50 rows have no place" in axes.get_title("left")


@pytest.mark.parametrize("lon", [[170, 175, -178, -170], [350, 355, 2, 10]])
def test_a_region_is_not_torn_by_the_end_of_the_longitudes(lon):
    assert np.ptp(placed([1, 5, 3, 9], lon).plot().axes[0].get_xlim()) < 25


def test_series_are_found_by_number_or_month():
    months = [
        f"Rain {month}" for month in pd.date_range("2000", periods=12, freq="MS").month_name()
    ]
    assert find_series(["t1", "t2", "t3", "co2", *months]) == {
        "t": [0, 1, 2],
        "Rain": [*range(4, 16)],
    }
    assert is_monthly(months)
    assert not is_monthly([f"x{number}" for number in range(12)])


def test_profiles_are_the_centres_in_the_inputs_units(fit):
    figure = fit.plot(kind="profiles", clusters=3.0)
    for axes, stem in zip(figure.axes, "tp", strict=True):
        assert axes.get_ylabel() == stem
        centre = fit.clusters.filter(regex=rf"^{stem}\d").loc[3]
        assert np.allclose(curves(axes)["centre"], centre)


def test_a_cluster_of_wild_values_does_not_flatten_the_others(cells):
    spoilt = cells.assign(p11=cells.p11.mask(np.arange(len(cells)) < 9, 99_999))
    fit = spoilt.mdl.cluster("kmeans", n_clusters=6, normalize=False)
    wild = fit.clusters.p11.idxmax()
    assert fit.plot(kind="profiles").axes[1].get_ylim()[1] < 2000
    assert fit.plot(kind="profiles", clusters=wild).axes[1].get_ylim()[1] > 99_999


def test_without_places_the_picture_is_profiles_with_the_leading_axis(lines):
    (axes,) = lines.plot(clusters=[0]).axes
    _, above, below = curves(axes).values()
    leading = lines.axes.iloc[0]
    assert np.allclose(above - below, 2 * leading.spread * leading.to_numpy()[3:])
    assert [label.get_text() for label in axes.get_xticklabels()] == lines.columns


def test_the_spread_parts_classes_that_lie_at_opposite_ends(lines, rows):
    along = lines.coordinates(rows).query("cluster == 0").axis_0
    sides = np.where(along.reindex(rows.index) > 0, "high", "low")
    (axes,) = lines.plot(kind="spread", cells=rows, labels=sides, clusters=0).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["low", "high"]
    assert [int(text.get_text()) for text in axes.texts] == [sum(along <= 0), sum(along > 0)]
    low, high = (ridge.get_data() for ridge in axes.patches)
    assert low.edges[:-1][low.values > low.baseline].max() <= 0
    assert high.edges[1:][high.values > high.baseline].min() >= 0


def test_the_bits_are_those_of_each_methods_own_fit(lines, rows):
    figure = lines.plot(kind="bits", cells=rows, eps=[0.01, 0.001], methods=["lmclus", "kmeans"])
    assert [line.get_label() for line in figure.axes[0].lines] == ["lmclus", "kmeans"]
    for line in figure.axes[0].lines:
        fits = [rows.mdl.cluster(line.get_label(), eps=eps) for eps in line.get_xdata()]
        assert line.get_ydata() == pytest.approx([each.bits / len(rows) for each in fits], rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "map"}, "needs places"),
        ({"kind": "spread"}, "cells="),
        ({"kind": "bits"}, "cells="),
        ({"clusters": [99]}, "must be among"),
        ({"kind": "pie"}, "'profiles'"),
        ({"colour": "red"}, "no option 'colour'"),
    ],
)
def test_what_cannot_be_drawn_is_refused(lines, options, message):
    with pytest.raises(InputError, match=message):
        lines.plot(**options)


def test_labels_and_axes_must_exist(fit, cells):
    with pytest.raises(InputError, match="must name a column"):
        fit.plot(labels="koppen", cells=cells)
    with pytest.raises(InputError, match="dimension 0"):
        fit.plot(kind="spread", cells=cells)


def test_scored_and_updated_fits_are_drawn_like_any_other(cells):
    scored = cells.mdl.score("zone")
    updated = cells.iloc[::2].mdl.cluster(n_clusters=3).update(cells.iloc[1::2])
    for fit in (scored, updated):
        assert len(fit.plot().axes[0].collections[0].get_paths()) == len(fit.assignments)
        figure = fit.plot(kind="bits", cells=cells, eps=0.01, methods="kmeans")
        assert figure.axes[0].lines[0].get_ydata()[0] > 0
