#' Read a table of cells
#'
#' A table of cells has a row for each grid cell or station and a numeric column for each
#' measurement. `NA` is missing. Rows are named by their row names or, where there are none, by
#' the columns `lat` and `lon`.
#'
#' @param ... Files (CSV, workbook, Parquet, Arrow or NetCDF), then named options of the Python
#'   function, such as `period` or `resolution`.
#' @return A data frame, with a last column `mask` that lists each row's missing values.
#' @examplesIf mdltable_available()
#' path <- tempfile(fileext = ".csv")
#' writeLines(c("lat,lon,t01,t07", "60.5,24.5,-4.1,17.2", "41.5,12.5,7.9,"), path)
#' read_cells(path)
#' @export
read_cells <- function(...) {
  arguments <- list(...)
  named <- is_named(arguments)
  forward("read_cells", c(as.list(unname(unlist(arguments[!named]))), arguments[named]))
}

#' Find linear manifold clusters
#'
#' `cluster_cells()` finds the clusters, and their dimensions, that write the table in the fewest
#' bits at precision `eps`. No row is dropped and no gap is filled in.
#'
#' @param cells A data frame or numeric matrix; see [read_cells()].
#' @param method `"mdl"`, `"lmclus"` or `"kmeans"`.
#' @param columns Names or glob patterns of the data columns. By default, every numeric column but
#'   the coordinates.
#' @param fields Glob patterns, each of which groups the columns that share one normalising range.
#'   By default each column is its own field.
#' @param normalize Whether to scale each field to a range of 1.
#' @param eps The precision: in normalised units, or in the data's own if `normalize` is `FALSE`.
#' @param n_clusters,max_dim Constraints on the number of clusters and on their dimension.
#' @param seed The same seed gives the same result, in R and in Python.
#' @param ... Further options of the Python function.
#' @return A result (see [save_result()]) with the data frames `assignments` (`cluster`,
#'   `distance`, `bits`, `outlier`), `clusters` and `axes`. Clusters have Python's numbers.
#' @seealso [predict.mdl_clustering()], [plot.mdl_result()], [score()]
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' fit$clusters
#' table(fit$assignments$cluster, iris$Species)
#' @export
cluster_cells <- function(cells, method = "mdl", columns = NULL, fields = NULL, normalize = TRUE,
                          eps = 0.001, n_clusters = NULL, max_dim = NULL, seed = 0, ...) {
  mdl_call("cluster", cells,
    method = method, columns = columns, fields = fields, normalize = normalize, eps = eps,
    n_clusters = n_clusters, max_dim = max_dim, seed = seed, ...
  )
}

#' Use a clustering on rows
#'
#' `predict()` assigns rows to the clusters. `update()` adapts the clusters to new rows, without the
#' old ones. `impute()` fills each gap with its cluster's prediction. `encode()` writes the model
#' and the rows as bytes, which `decode()` reads back to within `eps`.
#'
#' @param object,fit A result of [cluster_cells()].
#' @param newdata,cells Rows with the columns that were clustered.
#' @param blob The raw vector from `encode()`.
#' @param ... Further options of the Python function.
#' @return `predict()` returns a data frame like `assignments`, which it is without `newdata`.
#'   `update()` returns a new result, `encode()` a raw vector, and the others a data frame.
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' gappy <- transform(iris[1:3, ], Petal.Width = NA_real_)
#' predict(fit, gappy)
#' impute(fit, gappy)
#' blob <- encode(fit, iris)
#' head(decode(blob))
#' @importFrom stats predict update
#' @export
predict.mdl_clustering <- function(object, newdata = NULL, ...) {
  if (is.null(newdata)) object$assignments else mdl_call("predict", object, newdata, ...)
}

#' @rdname predict.mdl_clustering
#' @export
update.mdl_clustering <- function(object, newdata, ...) {
  mdl_call("update", object, newdata, ...)
}

#' @rdname predict.mdl_clustering
#' @export
impute <- function(fit, cells, ...) {
  filled <- mdl_call("impute", fit, cells, ...)
  if (is.matrix(cells)) {
    return(structure(as.matrix(filled), dimnames = dimnames(cells)))
  }
  # The other columns keep their classes and their order.
  changed <- intersect(names(cells), c(fit$columns, "mask"))
  cells[changed] <- filled[changed]
  cells
}

#' @rdname predict.mdl_clustering
#' @export
encode <- function(fit, cells, ...) {
  mdl_call("encode", fit, cells, ...)
}

#' @rdname predict.mdl_clustering
#' @export
decode <- function(blob, ...) {
  mdl_call("decode", blob, ...)
}

#' Look into a clustering
#'
#' `coordinates()` says where each row lies along its manifold. `crosstab()` counts the rows of
#' each cluster under each label. `to_netcdf()` writes the assignments as maps.
#'
#' @param fit A result of [cluster_cells()].
#' @param cells Rows with the columns that were clustered.
#' @param ... Further options of the Python function.
#' @param labels A label for each row that was clustered, such as a climate zone.
#' @param path The file to write.
#' @return `coordinates()` returns a data frame of `cluster`, `axis_0`, `axis_1`, ...;
#'   `crosstab()` a `table`; and `to_netcdf()` `path`, invisibly.
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' head(coordinates(fit, iris))
#' crosstab(fit, iris$Species)
#' @export
coordinates <- function(fit, cells, ...) {
  mdl_call("coordinates", fit, cells, ...)
}

#' @rdname coordinates
#' @export
crosstab <- function(fit, labels, ...) {
  counts <- as.matrix(mdl_call("crosstab", fit, by_position(labels), ...)[-1])
  names(dimnames(counts)) <- c("cluster", "label")
  as.table(counts)
}

#' @rdname coordinates
#' @export
to_netcdf <- function(fit, path, ...) {
  mdl_call("to_netcdf", fit, path, ...)
  invisible(path)
}

#' Cluster a Parquet dataset that is larger than memory
#'
#' `cluster_parquet()` fits a sample of the rows. `predict_parquet()` assigns all the rows, a batch
#' at a time. The dataset never enters R.
#'
#' @param source A Parquet file, or a folder of them.
#' @param out A Parquet file in which to write every row's assignment.
#' @param fit A clustering.
#' @param ... `sample`, the number of rows to fit, and the options of [cluster_cells()].
#' @return `cluster_parquet()` returns the fit to the sample, and `predict_parquet()` `out`,
#'   invisibly.
#' @examplesIf mdltable_available()
#' source <- tempfile(fileext = ".parquet")
#' arrow::write_parquet(iris, source)
#' fit <- cluster_parquet(source, sample = 100, eps = 0.01)
#' arrow::read_parquet(predict_parquet(fit, source, tempfile(fileext = ".parquet")))
#' @export
cluster_parquet <- function(source, out = NULL, ...) {
  mdl_call("cluster_parquet", source, out = out, ...)
}

#' @rdname cluster_parquet
#' @export
predict_parquet <- function(fit, source, out) {
  mdl_call("predict_parquet", fit, source, out)
  invisible(out)
}
