import numpy as np
import pandas as pd
import pytest
import xarray as xr

from mdltable.errors import InputError, LimitError
from mdltable.readers.climate import climatology
from mdltable.readers.climate.cells import read_cells

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def maps(name="tmp", units="degrees Celsius", *, lat=(0.5, 1.5), lon=(10.5, 11.5, 12.5), **dates):
    time = xr.date_range(**{"start": "1950-01-01", "periods": 36, "freq": "MS", **dates})
    values = np.random.default_rng(0).uniform(1, 30, (len(time), len(lat), len(lon)))
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": units})},
        {"time": time, "lat": list(lat), "lon": list(lon)},
    )


@pytest.fixture
def read(tmp_path):
    def save_and_read(*datasets, **options):
        paths = [tmp_path / f"{number}.nc" for number in range(len(datasets))]
        for dataset, path in zip(datasets, paths, strict=True):
            dataset.to_netcdf(path)
        return read_cells(*paths, **options)

    return save_and_read


def numbers(cells, field=""):
    return cells.filter(regex=rf"^{field}.*\d$").to_numpy()


def by_month(variable):
    return variable.groupby("time.month").mean().to_numpy().reshape(12, -1).T


def test_the_sources_run_on_files_shaped_like_cru_and_gpcc(read):
    cru = maps(lat=np.arange(60.25, 62, 0.5), lon=np.arange(-1.75, 1, 0.5))
    cru["stn"] = cru["tmp"].astype(int)
    cru["tmp"][:, :2, :2] = cru["tmp"][:, 2, 2] = np.nan
    gpcc = maps("precip", "mm/month", lat=(61.5, 60.5), lon=(0.5, 358.5, 359.5))
    gpcc["precip"][:, 1, 1] = np.nan
    gpcc["precip"].encoding["_FillValue"] = -99999.99
    cells = read(gpcc, cru, period=(1951, 1952))
    assert cells.columns.tolist() == [f"{f}{m:02}" for f in "tp" for m in range(1, 13)] + ["mask"]
    assert cells.index.tolist() == [
        (60.5, -0.5),
        (60.5, 0.5),
        *[(61.5, x) for x in (-1.5, -0.5, 0.5)],
    ]
    area = np.cos(np.radians(cru.lat)) * cru["tmp"].notnull()
    blocks = [part.coarsen(lat=2, lon=2).sum() for part in (cru["tmp"] * area, area)]
    assert numbers(cells, "t") == pytest.approx(by_month((blocks[0] / blocks[1])[12:])[1:])
    assert numbers(cells, "p")[0] == pytest.approx(by_month(gpcc["precip"][12:, 1, 2])[0])


@pytest.mark.parametrize(
    ("name", "units", "scale", "offset"),
    [
        ("tas", "K", 1, -273.15),
        ("air", "degF", 5 / 9, -160 / 9),
        ("pr", "kg m-2 s-1", 86_400 * DAYS, 0),
        ("prate", "Kg/m^2/s", 86_400 * DAYS, 0),
        ("precip", "mm d-1", DAYS, 0),
        ("pre", "mm", 1, 0),
        ("ndvi", "1", 1, 0),
    ],
)
def test_units_become_celsius_and_millimetres_a_month(read, name, units, scale, offset):
    dataset = maps(name, units, calendar="noleap")
    dataset[name].values += 250 * (units == "K")
    assert numbers(read(dataset)) == pytest.approx(by_month(dataset[name]) * scale + offset)


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_daily_totals_add_up_across_files_and_blocks(read, calendar, monkeypatch):
    monkeypatch.setattr(climatology, "_BLOCK_VALUES", 100)
    rain = maps(
        "rr", "mm", start="1951-01-01", end="1953-01-01", periods=None, freq="D", calendar=calendar
    )
    rain = rain.isel(time=slice(-1))
    cells = read(rain.isel(time=slice(400, None)), rain.isel(time=slice(400)))
    assert numbers(cells) == pytest.approx(by_month(rain["rr"].resample(time="MS").sum()))


def test_files_of_one_day_each_are_daily(read):
    rain = maps("rr", "mm", periods=28, freq="D", start="1950-02-01")
    cells = read(*(rain.isel(time=[day]) for day in range(28)))
    assert cells["p02"].to_numpy() == pytest.approx(rain["rr"].sum("time").values.ravel())


def with_time(dataset, values, **attrs):
    return dataset.assign_coords(time=("time", values, attrs))


def stamped_at_the_end(dataset):
    edges = np.append(0, np.cumsum(np.tile(DAYS, 3)))
    attrs = {"units": "days since 1950-01-01", "calendar": "noleap", "bounds": "ends"}
    ends = (("time", "two"), np.column_stack([edges[:-1], edges[1:]]))
    return with_time(dataset, edges[1:], **attrs).assign(ends=ends)


def in_two_versions(dataset):
    late = dataset["time"] > dataset["time"][30]
    versions = xr.DataArray([5, 1], dims="expver")
    parts = [dataset.where(late), dataset.where(~late)]
    return xr.concat(parts, versions).transpose("time", ...)


def packed(dataset):
    dataset["tmp"].attrs["valid_range"] = np.array([-90.0, 90.0])
    dataset["tmp"].encoding = {"dtype": "i4", "scale_factor": 1e-7, "_FillValue": -1}
    return dataset


@pytest.mark.parametrize(
    "resave",
    [
        stamped_at_the_end,
        packed,
        lambda d: with_time(d, np.arange(36) + 0.5, units="months since 1950-1-1"),
        lambda d: with_time(d, np.arange(36), units="months since Jan 1950"),
        lambda d: with_time(
            d,
            1950 + d.time.dt.dayofyear.values / 365.25 - 1 / 366 + np.arange(36) // 12,
            units="years since 0",
        ),
        lambda d: d.assign_coords(time=d.time.dt.strftime("%Y%m%d").astype(int)).rename(
            time="date"
        ),
        lambda d: d.rename_dims(time="step").reset_index("time").reset_coords(),
        lambda d: with_time(d, np.arange(36), units="months since 1950-01", calendar="360"),
        in_two_versions,
        lambda d: d.transpose("lon", "time", "lat").rename(lat="latitude", lon="Longitude"),
        lambda d: d.isel(lat=[1, 0], time=slice(None, None, -1)).expand_dims(height=[2.0]),
        lambda d: d.groupby("time.month").mean(keep_attrs=True),
        lambda d: d.stack(cell=["lat", "lon"]).reset_index("cell"),
    ],
)
def test_other_layouts_give_the_same_cells(read, resave):
    pd.testing.assert_frame_equal(read(resave(maps())), read(maps()))


def test_fill_values_and_marks_become_masked_gaps(read):
    dataset = maps(periods=12)
    dataset["tmp"][:3, 0, 0] = [9.96921e36, -999, 30.5]
    assert read(dataset, missing=-999)["mask"].iloc[0] == ["t01", "t02"]
    dataset["tmp"].attrs["valid_range"] = np.array([0.0, 30.0])
    assert read(dataset)["mask"].iloc[0] == ["t01", "t02", "t03"]


@pytest.mark.parametrize("mark", [-999, -99, 999.9])
def test_an_undeclared_mark_is_not_averaged_in(read, mark):
    dataset = maps()
    dataset["tmp"][3, 0, 0] = mark
    with pytest.raises(InputError, match=f"missing={mark}"):
        read(dataset)


@pytest.mark.parametrize("opened", [None, {}, {"decode_cf": False}])
@pytest.mark.parametrize(
    ("stored", "attrs"),
    [
        (-32767, {}),
        (3001, {"valid_range": np.int16([-100, 3000])}),
        (-101, {"valid_min": np.int16(-100)}),
        (3001, {"valid_range": np.float32([9, 40])}),
    ],
)
def test_packed_values_that_cf_calls_missing(tmp_path, stored, attrs, opened):
    dataset, path = maps(periods=12, lat=[0], lon=[0]), tmp_path / "packed.nc"
    dataset["tmp"].values = np.int16([stored, -100, *[3000] * 10]).reshape(12, 1, 1)
    dataset["tmp"].attrs |= {
        "scale_factor": np.float32(0.01),
        "add_offset": np.float32(10),
        **attrs,
    }
    dataset.to_netcdf(path)
    cells = read_cells(path if opened is None else xr.load_dataset(path, **opened))
    assert numbers(cells)[0] == pytest.approx([np.nan, 9, *[40] * 10], nan_ok=True)


def series(name, edges, values, bounded=True, **attrs):
    """One cell whose steps lie between `edges`, in days of 2001."""
    time = {"units": "days since 2001-01-01"} | ({"bounds": "ends"} if bounded else {})
    values = np.broadcast_to(values, len(edges) - 1).astype(float)
    return xr.Dataset(
        {name: ("time", values, attrs), "ends": (("time", "two"), np.c_[edges[:-1], edges[1:]])},
        {"time": ("time", edges[:-1], time), "lat": 1.0, "lon": 2.0},
    ).drop_vars([] if bounded else "ends")


MONTHS = np.append(0, DAYS.cumsum())
DEKADS = np.append(np.add.outer(MONTHS[:-1], [0, 10, 20]), 365)
SUM = {"cell_methods": "area: mean time: sum (interval: 1 hour)"}


@pytest.mark.parametrize(
    ("dataset", "wanted"),
    [
        (series("sun", np.arange(366), 2, units="h", **SUM), 2 * DAYS),
        (series("sun", np.arange(366), 2, units="h", cell_methods="time: mean area: sum"), 2),
        (
            series("sun", MONTHS, 2, cell_methods="time: sum within days time: mean over days"),
            2 * DAYS,
        ),
        (series("sun", MONTHS, 2, cell_methods="time: sum within years time: mean over years"), 2),
        (series("pr", np.arange(0, 365.1, 0.25), 1e-3, units="m", **SUM), 4 * DAYS),
        (series("pr", DEKADS, np.tile([5, 1, 30], 12), units="mm", **SUM), 36),
        (series("pr", DEKADS, np.tile([5, 1, 30], 12), bounded=False, units="mm"), 36),
        (series("pr", DEKADS, np.tile([0, 0, 1], 12), units="mm/day"), DAYS - 20),
        (series("pr", np.arange(0, 372, 7), 14, units="mm", **SUM), 2 * DAYS),
        (series("pr", np.arange(0, 372, 7), 14, bounded=False, units="mm"), 2 * DAYS),
        (series("tas", DEKADS, np.tile([0, 0, 1], 12), units="degC"), 1 - 20 / DAYS),
        (series("tas", MONTHS, -0.5, units="K"), -0.5),
        (series("tas", MONTHS, 9, units="degF", long_name="Temperature Anomaly"), 5),
        (series("tas", MONTHS, 9, units="degF", standard_name="air_temperature_anomaly"), 5),
        (series("tas", MONTHS, 9, units="degF", units_metadata="temperature: difference"), 5),
        (series("dtr", MONTHS, 9, units="degF", cell_methods="time: range within days"), 5),
    ],
)
def test_sums_means_and_differences(read, dataset, wanted):
    assert numbers(read(dataset))[0] == pytest.approx(np.broadcast_to(wanted, 12))


@pytest.mark.parametrize(("edges", "short"), [(np.arange(366), 0.25), (DEKADS, 1), (MONTHS, 1)])
def test_bounds_that_end_at_the_last_sample_lose_nothing(read, edges, short):
    dataset = series("pr", edges * 1.0, np.diff(edges), units="mm", **SUM)
    dataset["ends"][:, 1] -= short
    assert numbers(read(dataset))[0] == pytest.approx(DAYS, rel=1e-9)


def test_the_totals_of_every_other_day_make_no_month(read):
    with pytest.raises(InputError, match="lacks too many days"):
        read(series("pr", np.arange(366), 1, units="mm", **SUM).isel(time=slice(0, None, 2)))


@pytest.mark.parametrize(("units", "method"), [("mm", "mean"), ("mm/day", "sum")])
def test_a_method_that_leaves_the_time_unclear_needs_units(read, units, method):
    dataset = series("pr", MONTHS, 2, units=units, cell_methods=f"time: {method}")
    with pytest.raises(InputError, match=f"time: {method}.*ambiguous"):
        read(dataset)
    assert numbers(read(dataset, units={"pr": "mm/day"}))[0] == pytest.approx(2 * DAYS)


@pytest.mark.parametrize(
    ("name", "units", "may_lack", "whole"), [("tas", "C", 10, 2), ("pr", "mm", 5, 62)]
)
def test_a_month_that_lacks_too_many_days_is_a_gap(read, name, units, may_lack, whole):
    dataset = series(name, np.arange(368), 2, units=units)
    dataset[name][-2:] = 50  # Two days of a second January.
    dataset[name][:may_lack] = dataset[name][31 : 32 + may_lack] = np.nan
    assert numbers(read(dataset))[0, :2] == pytest.approx([whole, np.nan], nan_ok=True)


def stations():
    """Ash has daily means at noon for a year, and Birch monthly ones for two."""
    times = [np.arange(365) + 0.5, np.append(MONTHS[:-1], MONTHS[:-1] + 365) + 14.0]
    values = [np.repeat(np.arange(12.0), DAYS), np.arange(24.0)]
    names = ("station", np.array([b"Ash  ", b"Birch"]), {"cf_role": "timeseries_id"})
    fixed = xr.Dataset({"name": names, "lat": ("station", [1.0, 2]), "lon": ("station", [3.0, 4])})
    return fixed, times, values


def observed(fixed, dimensions, times, values, **others):
    time = (dimensions, times, {"units": "days since 2001-01-01", "standard_name": "time"})
    return fixed.assign(when=time, tas=(dimensions, values, {"units": "degC"}), **others)


def contiguous(fixed, times, values):
    counts = ("station", [365, 24], {"sample_dimension": "obs"})
    return [observed(fixed, "obs", np.hstack(times), np.hstack(values), counts=counts)]


def indexed(fixed, times, values):
    order = np.argsort(np.hstack(times))
    whose = ("obs", np.repeat([0, 1], [365, 24])[order], {"instance_dimension": "station"})
    return [observed(fixed, "obs", np.hstack(times)[order], np.hstack(values)[order], whose=whose)]


def padded(fixed, times, values):
    arrays = (pd.concat(map(pd.Series, each), axis=1) for each in (times, values))
    return [observed(fixed, ("obs", "station"), *arrays)]


def a_file_each(fixed, times, values):
    return [observed(fixed.isel(station=n), "obs", times[n], values[n]) for n in range(2)]


@pytest.mark.parametrize("layout", [contiguous, indexed, padded, a_file_each])
def test_each_layout_of_stations_in_cf(read, layout):
    cells = read(*layout(*stations()))
    assert cells["lat"].to_dict() == {"Ash": 1, "Birch": 2}
    assert numbers(cells, "t") == pytest.approx(np.arange(12) + np.array([[0], [6]]))


def test_a_variable_for_each_place(read):
    parts = [series(f"RAIN_{n}", MONTHS, n, False, units="cm", lat=n, lon=9.0) for n in (1, 2)]
    dataset = xr.merge(parts, compat="override").drop_vars(["lat", "lon"])
    assert read(dataset)[["lat", "p07"]].to_dict("index") == {
        "RAIN_1": {"lat": 1, "p07": 10},
        "RAIN_2": {"lat": 2, "p07": 20},
    }
    assert read(dataset, variables="RAIN_2")["p07"].to_dict() == {"RAIN_2": 20}


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
@pytest.mark.parametrize(
    "form",
    [
        lambda d: d,
        lambda d: d["pr"],
        lambda d: d.chunk(time=7),
        lambda d: d.stack(cell=["lat", "lon"]),
    ],
)
def test_xarray_objects_read_as_their_files_do(read, form, calendar):
    dataset = maps("pr", "mm/day", calendar=calendar)
    given = form(dataset.copy(deep=True))
    pd.testing.assert_frame_equal(read_cells(given), read(dataset))
    assert given.identical(form(dataset))


def test_decoded_bounds_place_the_steps(read):
    decoded = xr.decode_cf(stamped_at_the_end(maps()), decode_coords="all")
    pd.testing.assert_frame_equal(read_cells(decoded), read(maps()))


def test_a_region_across_the_date_line_stays_a_region(read):
    dataset = maps(lat=(-0.5, 0.5), lon=(178.5, 179.5, 180.5, 181.5))
    cells = read(dataset, resolution=2)
    assert cells.index.tolist() == [(-1, -179), (-1, 179), (1, -179), (1, 179)]
    assert numbers(cells)[1] == pytest.approx(by_month(dataset["tmp"][:, 0, :2].mean("lon"))[0])


def test_named_variables_and_those_without_time(read):
    dataset = maps().assign(tmx=maps()["tmp"], height=maps()["tmp"][0].drop_vars("time"))
    assert read(dataset).shape[1] == 13
    cells = read(dataset, variables=["tmx", "height"], period="1950-1951")
    assert cells.columns[:3].tolist() == ["height", "tmx_01", "tmx_02"]


@pytest.mark.parametrize(
    ("datasets", "options", "message"),
    [
        ([maps()], {"period": (1951, 1980)}, "runs from 1950 to 1952"),
        ([maps()], {"period": "recent"}, "period="),
        ([maps()], {"variables": "rain"}, "No file has 'rain'"),
        ([maps()], {"resolution": -1}, "resolution="),
        ([maps(), maps(start="1952-12-01")], {}, "same dates"),
        ([maps(), maps(start="1960-01-01", lat=(5, 6))], {}, "different places"),
        ([maps("tp", "m")], {}, "units={'tp': 'm/day'}"),
        ([maps(freq="YS")], {}, "monthly or finer"),
        ([maps().expand_dims(level=[850, 500])], {}, "also varies over 'level'"),
        ([maps().drop_vars("lat")], {}, "no latitude"),
        ([maps().where(False)], {}, "Every value"),
    ],
)
def test_what_cannot_be_read_is_named(read, datasets, options, message):
    with pytest.raises(InputError, match=message):
        read(*datasets, **options)


def test_stated_units_settle_ambiguous_ones(read):
    dataset = maps("tp", "m", calendar="noleap")
    cells = read(dataset, units={"tp": "m/day"})
    assert numbers(cells) == pytest.approx(by_month(dataset["tp"]) * 1000 * DAYS)


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_half_a_download_is_refused(tmp_path, form):
    path = tmp_path / "half.nc"
    maps(periods=600).to_netcdf(path, format=form)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match="Fetch it again"):
        read_cells(path)


def test_a_grid_past_the_limit_is_refused_unmade(read):
    with pytest.raises(LimitError):
        read(maps(lat=(-45, 45), lon=(-90, 90)), resolution=0.01)


def test_reanalysis_and_cmap_meet_on_one_grid(data):
    paths = [data / "climate" / f"{name}.mon.ltm.nc" for name in ("precip", "air")]
    cells = read_cells(*paths)
    assert cells.shape == (72 * 144, 25)
    sahara, amazon = cells.loc[23.75, 11.25], cells.loc[-1.25, -61.25]
    assert sahara["t07"] > 25 > sahara["t01"]
    assert sahara["p07"] < 10 < 150 < amazon["p03"]
    with pytest.raises(InputError, match="climatology already"):
        read_cells(*paths, period=(1951, 1980))


def test_a_model_in_kelvin_without_leap_years(data):
    path = next((data / "climate").glob("tas_Amon*.nc"))
    with xr.open_dataset(path) as dataset:
        turned = dataset["tas"].roll(lon=64) - 273.15
        assert numbers(read_cells(path)) == pytest.approx(by_month(turned), abs=1e-4)


def test_daily_series_at_named_places(data):
    path = data / "climate" / "daily_surface_cancities_1990-1993.nc"
    cells = read_cells(path)
    assert cells.shape == (5, 27)
    assert cells.index[1] == "Montréal"
    with xr.open_dataset(path) as dataset:
        totals = (dataset["pr"] * 86_400).resample(time="MS").sum().transpose("time", ...)
        assert numbers(cells, "p") == pytest.approx(by_month(totals), rel=1e-5)
