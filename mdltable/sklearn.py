"""Manifold clusters as scikit-learn estimators. They need the extra `sklearn`."""

from typing import Any, Self

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats, Ints
from mdltable.clusters import cluster
from mdltable.errors import import_extra
from mdltable.table.clusters.cells import Fields

base = import_extra("sklearn.base", "sklearn")
validation = import_extra("sklearn.utils.validation", "sklearn")


class _Manifolds(base.BaseEstimator):  # type: ignore[misc,name-defined]
    """Fits a table in which NaN is a gap. Rows and columns with no value are left out."""

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_dim: int | None = None,
        eps: float = 0.001,
        fields: Fields | None = None,
        normalize: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.max_dim, self.eps = n_clusters, max_dim, eps
        self.fields, self.normalize, self.random_state = fields, normalize, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, table: Any) -> None:
        values = self._values(table, reset=True)
        self._seen = np.asarray(~np.isnan(values).all(axis=0))
        frame, options = self._frame(values)[0], self.get_params()
        if not isinstance(seed := options.pop("random_state"), int | np.integer):
            seed = validation.check_random_state(seed).randint(2**31)
        self.result_ = cluster(frame, columns=frame.columns, seed=seed, **options)

    def _values(self, table: Any, reset: bool = False) -> Floats:
        if not reset:
            validation.check_is_fitted(self, "result_")
        options = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "copy": True}
        return np.asarray(validation.validate_data(self, table, reset=reset, **options))

    def _frame(self, values: Floats) -> tuple[pd.DataFrame, Bools]:
        """The rows that have a value in the fit's columns, and which they are."""
        names = pd.Index(getattr(self, "feature_names_in_", range(values.shape[1])))
        # A column called "mask" is a measurement here.
        names = names.map(lambda name: "mask_" if name == "mask" else name)
        known = np.asarray(~np.isnan(values[:, self._seen]).all(axis=1))
        return pd.DataFrame(values[known][:, self._seen], columns=names[self._seen]), known

    @property
    def _shares(self) -> Floats:
        sizes = self.result_.clusters.iloc[:, 0].to_numpy()
        return np.asarray(sizes / sizes.sum())

    @property
    def _centres(self) -> Floats:
        centres = np.zeros((len(self.result_.clusters), len(self._seen)))
        centres[:, self._seen] = self.result_.clusters.iloc[:, 3:]
        return centres


class ManifoldClusters(base.ClusterMixin, _Manifolds):  # type: ignore[misc,name-defined]
    """Linear manifold clusters, chosen by description length. NaN is a gap.

    The parameters are those of `mdltable.clusters.cluster`, with `random_state` for `seed`.

    Attributes
    ----------
    labels_, n_clusters_, cluster_centers_
        As usual. A row with no value goes to the largest cluster.
    result_ : Clustering
        The whole fit.
    """

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Find the clusters. `y` is ignored."""
        self._fit(X)
        known = self._frame(self._values(X))[1]
        self.labels_ = np.zeros(len(known), np.int64)
        self.labels_[known] = self.result_.assignments["cluster"]
        self.n_clusters_, self.cluster_centers_ = len(self.result_.clusters), self._centres
        return self

    def predict(self, X: Any) -> Ints:  # noqa: N803
        """Each row's cluster."""
        frame, known = self._frame(self._values(X))
        labels = np.zeros(len(known), np.int64)
        labels[known] = self.result_.predict(frame)["cluster"]
        return labels

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """Each row's chance of each cluster."""
        frame, known = self._frame(self._values(X))
        chances = np.tile(self._shares, (len(known), 1))
        chances[known] = self.result_.probabilities(frame)
        return chances


class ManifoldImputer(base.OneToOneFeatureMixin, base.TransformerMixin, _Manifolds):  # type: ignore[misc,name-defined]
    """Fills each NaN with its expected value under linear manifold clusters.

    The parameters are those of `ManifoldClusters`. A row with no value gets the columns' means,
    and a column that had none in the fit gets 0.

    Attributes
    ----------
    result_ : Clustering
        The whole fit.
    """

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Find the clusters. `y` is ignored."""
        self._fit(X)
        return self

    def transform(self, X: Any) -> Floats:  # noqa: N803
        """A copy with no NaN."""
        values = self._values(X)
        frame, known = self._frame(values)
        values[np.ix_(known, self._seen)] = self.result_.impute(frame)
        return np.where(np.isnan(values), self._shares @ self._centres, values)
