"""What the cluster benchmarks share: the climate, and the mixtures that are our peers."""

import sys

import numpy as np
from harness import data_folder

import mdltable as mdl

FIELDS = ["t*", "p*"]
SEEDS = range(3)
SHAPES = "full", "tied", "diag", "spherical"


def read(name="climate_1deg.parquet"):
    return mdl.read_cells(data_folder() / "climate" / name)


def normalised(cells):
    """The two fields as one array, each with a range of 1."""
    fields = [cells.filter(regex=rf"^{field}x?\d").to_numpy(float) for field in "tp"]
    return np.hstack([field / (np.nanmax(field) - np.nanmin(field)) for field in fields])


def mixture_by_bic(values, shapes=SHAPES):
    from sklearn.mixture import GaussianMixture

    fits = (
        GaussianMixture(count, covariance_type=shape, random_state=0).fit(values)
        for count in range(1, 13)
        for shape in shapes
    )
    return min(fits, key=lambda fit: fit.bic(values))


def one_thread(work, *arguments):
    """Threads slow a mixture's small matrix products, which would flatter us."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return work(*arguments)


def run(*sections):
    """Run the sections that the command line names, or else all."""
    by_name = {section.__name__: section for section in sections}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No section {', '.join(unknown)}. Choose from: {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
