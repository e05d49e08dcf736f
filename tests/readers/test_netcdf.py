import numpy as np
import pandas as pd
import pytest
import xarray as xr

from mdltable.errors import InputError, LimitError
from mdltable.readers.climate import netcdf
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
    assert numbers(read(dataset)) == pytest.approx(by_month(dataset[name]) * scale + offset)


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_daily_totals_add_up_across_files_and_blocks(read, calendar, monkeypatch):
    monkeypatch.setattr(netcdf, "_BLOCK_VALUES", 100)
    rain = maps(
        "rr", "mm", start="1951-01-01", end="1953-01-01", periods=None, freq="D", calendar=calendar
    )
    rain = rain.isel(time=slice(-1))
    cells = read(rain.isel(time=slice(400, None)), rain.isel(time=slice(400)))
    assert numbers(cells) == pytest.approx(by_month(rain["rr"].resample(time="MS").sum()))


def test_files_of_one_day_each_are_daily(read):
    rain = maps("rr", "mm", periods=3, freq="D")
    cells = read(*(rain.isel(time=[day]) for day in range(3)))
    assert cells["p01"].to_numpy() == pytest.approx(31 * rain["rr"].mean("time").values.ravel())


def with_time(dataset, values, **attrs):
    return dataset.assign_coords(time=("time", values, attrs))


def stamped_at_the_end(dataset):
    edges = np.append(0, np.cumsum(np.tile(DAYS, 3)))
    attrs = {"units": "days since 1950-01-01", "calendar": "noleap", "bounds": "ends"}
    ends = (("time", "two"), np.column_stack([edges[:-1], edges[1:]]))
    return with_time(dataset, edges[1:], **attrs).assign(ends=ends)


def packed(dataset):
    dataset["tmp"].attrs["valid_range"] = np.array([-9, 9])
    dataset["tmp"].encoding = {"dtype": "i4", "scale_factor": 1e-7, "_FillValue": -1}
    return dataset


@pytest.mark.parametrize(
    "resave",
    [
        stamped_at_the_end,
        packed,
        lambda d: with_time(d, np.arange(36) + 0.5, units="months since 1950-1-1"),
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
