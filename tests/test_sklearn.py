import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import mdltable as mdl
from mdltable.sklearn import ManifoldClusters, ManifoldImputer


@pytest.fixture(scope="module")
def cells():
    return mdl.simulate.manifolds(80, [1, 2], missing=0.2).filter(like="x")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [ManifoldClusters, ManifoldImputer])
def test_the_estimator_checks_pass(estimator):
    outcomes = [each["status"] for each in check_estimator(estimator())]
    assert outcomes.count("passed") > 30


def test_the_estimators_give_what_the_accessor_gives(cells):
    fit, clusters = cells.mdl.cluster(), ManifoldClusters().fit(cells)
    assert clusters.labels_.tolist() == fit.assignments["cluster"].tolist()
    assert clusters.predict_proba(cells) == pytest.approx(fit.probabilities(cells).to_numpy())
    filled = ManifoldImputer().set_output(transform="pandas").fit_transform(cells)
    assert filled.equals(fit.impute(cells))


def test_a_row_or_column_with_no_value_is_no_error(cells):
    values = cells.assign(unseen=np.nan).to_numpy(copy=True)
    values[0] = np.nan
    filled = ManifoldImputer().fit_transform(values)
    assert filled[0, :-1] == pytest.approx(cells.mean().to_numpy(), abs=0.2)
    assert not filled[:, -1].any()


def test_a_pipeline_under_cross_validation_beats_filling_with_means(cells):
    target = mdl.simulate.manifolds(80, [1, 2])[cells.columns].sum(axis=1)
    ours, plain = (
        cross_val_score(make_pipeline(imputer, LinearRegression()), cells, target, cv=3).mean()
        for imputer in (ManifoldImputer(), SimpleImputer())
    )
    assert ours > max(0.99, plain)
