import pandas as pd

import mdltable as mdl
from mdltable.table.stemmata.collation import Collation


def test_texts_and_lacunae_survive_saving(tmp_path):
    variants = mdl.simulate.tradition(6, 80, damage=0.3).variants.drop(columns="mask")
    variants = variants.assign(name="et", unread=None).rename(columns=str)
    stemma = variants.mdl.stemma("rhm")
    stemma.save(tmp_path / "saved")
    loaded = mdl.load(tmp_path / "saved")
    pd.testing.assert_frame_equal(loaded.texts(), stemma.texts())
    given = Collation.from_frame(variants).sorted().cells().tolist()
    assert loaded.collation.cells().tolist() == stemma.collation.cells().tolist() == given
