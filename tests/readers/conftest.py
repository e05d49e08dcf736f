import pytest

import mdltable as mdl


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def save(content, name="collation.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def readings(saved):
    """Reads a collation, given as content or as a path, into each witness's list of readings."""

    def read(source, **options):
        path = saved(source) if isinstance(source, str | bytes) else source
        frame = mdl.read_variants(path, **options)
        loci = frame.drop(columns="mask")
        assert [list(loci.columns[row]) for row in loci.isna().to_numpy()] == list(frame["mask"])
        return dict(zip(loci.index, loci.to_numpy().tolist(), strict=True))

    return read
