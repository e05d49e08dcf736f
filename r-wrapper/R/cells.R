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
#' @inheritParams stemma
#' @param weights How much each row counts: `"area"` for a grid, a column's name, or a vector.
#' @param ... Further options of the Python function.
#' @return A result (see [save_result()]) with the data frames `assignments` (`cluster`,
#'   `distance`, `bits`, `outlier`, `probability`, `novel`), `clusters` and `axes`. `cluster` is a
#'   factor, so `palette[cluster]` is right. Its labels are the numbers from 0 that Python, the
#'   pictures and the files use.
#' @seealso [predict.mdl_clustering()], [plot.mdl_result()], [score()]
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' fit$clusters
#' table(fit$assignments$cluster, iris$Species)
#' @export
cluster_cells <- function(cells, method = "mdl", columns = NULL, fields = NULL, normalize = TRUE,
                          eps = 0.001, n_clusters = NULL, max_dim = NULL, seed = NULL, ...,
                          weights = NULL) {
  mdl_call("cluster", cells,
    method = method, columns = columns, fields = fields, normalize = normalize, eps = eps,
    n_clusters = n_clusters, max_dim = max_dim, seed = chosen_seed(seed), ...,
    weights = by_position(weights)
  )
}

# The noise of "lmclus" is the last level, so that the clusters' levels are the rows of `clusters`.
with_cluster_factor <- function(table, fit) {
  if (is.data.frame(table) && is.numeric(table[["cluster"]])) {
    levels <- c(seq_len(nrow(fit$clusters)) - 1, if (fit$options$method == "lmclus") -1)
    table$cluster <- structure(
      match(table$cluster, levels),
      levels = as.character(levels), class = "factor"
    )
  }
  table
}

#' Match the seasons of both hemispheres
#'
#' `align_seasons()` moves the months of southern rows by six, so that a southern summer can share a
#' cluster with a northern one.
#'
#' @inheritParams cluster_cells
#' @param columns Names or glob patterns of the monthly columns. By default, all.
#' @return `cells`, with the months moved.
#' @examplesIf mdltable_available()
#' head(align_seasons(simulate_climate(step = 8)))
#' @export
align_seasons <- function(cells, columns = NULL) {
  moved <- mdl_call("align_seasons", cells, columns = columns)
  with_columns(cells, moved, setdiff(names(Filter(is.double, moved)), c("lat", "lon")))
}

# The other columns keep their classes and their order.
with_columns <- function(cells, answer, columns) {
  if (is.matrix(cells)) {
    cells[, colnames(cells) %||% TRUE] <- as.matrix(answer[colnames(cells) %||% columns])
    return(cells)
  }
  changed <- intersect(names(cells), columns)
  cells[changed] <- answer[changed]
  # The mask that comes back holds only what the user hid, which must stay hidden.
  if (is.list(cells[["mask"]])) cells$mask <- lapply(answer$mask, as.vector)
  cells
}

#' Use a clustering on rows
#'
#' `predict()` assigns rows to the clusters. `update()` adapts the clusters to new rows, without the
#' old ones. `impute()` fills each gap with its cluster's prediction. `probabilities()` gives
#' each row's chance of each cluster. `suspects()` lists the values that look wrong, worst first,
#' with what was expected. `encode()` writes the model and the
#' rows as bytes, which `decode()` reads back to within `eps`.
#'
#' @param object,fit A result of [cluster_cells()].
#' @param newdata,cells Rows with the columns that were clustered.
#' @param quantile The quantile of the prediction, such as 0.05. By default, its expected value.
#' @param blob The raw vector from `encode()`.
#' @param ... Further options of the Python function.
#' @return `predict()` returns a data frame like `assignments`, which it is without `newdata`.
#'   `update()` returns a new result, `probabilities()` a matrix with a column for each cluster,
#'   `encode()` a raw vector, and the others a data frame. That of `suspects()` has the `row` (or
#'   the columns that name it), `column`, `value`, `expected` and `bits`.
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' gappy <- transform(iris[1:3, ], Petal.Width = NA_real_)
#' predict(fit, gappy)
#' impute(fit, gappy)
#' impute(fit, gappy, quantile = 0.95)
#' probabilities(fit, gappy)
#' blob <- encode(fit, iris)
#' head(decode(blob))
#' @importFrom stats predict update
#' @export
predict.mdl_clustering <- function(object, newdata = NULL, ...) {
  if (is.null(newdata)) {
    return(object$assignments)
  }
  on_result("clustering", "predict", object, newdata, ...)
}

#' @rdname predict.mdl_clustering
#' @export
update.mdl_clustering <- function(object, newdata, ...) {
  on_result("clustering", "update", object, newdata, ...)
}

#' @rdname predict.mdl_clustering
#' @export
impute <- function(fit, cells, quantile = NULL, ...) {
  filled <- on_result("clustering", "impute", fit, cells, quantile = quantile, ...)
  with_columns(cells, filled, fit$columns)
}

#' @rdname predict.mdl_clustering
#' @export
probabilities <- function(fit, cells, ...) {
  chances <- on_result("clustering", "probabilities", fit, cells, ...)
  chances <- as.matrix(chances[rownames(fit$clusters)], rownames.force = FALSE)
  `rownames<-`(chances, if (!is.data.frame(cells) || .row_names_info(cells) > 0) rownames(cells))
}

#' @rdname predict.mdl_clustering
#' @export
suspects <- function(fit, cells, ...) {
  check_result(fit, "clustering")
  forward("suspects", list(fit, cells, ...), "rows")
}

#' @rdname predict.mdl_clustering
#' @export
encode <- function(fit, cells, ...) {
  on_result("clustering", "encode", fit, cells, ...)
}

#' @rdname predict.mdl_clustering
#' @export
decode <- function(blob, ...) {
  mdl_call("decode", blob, ...)
}

#' Look into a clustering
#'
#' `describe()` tells each cluster in the input's units: where it lies, and what changes along its
#' manifold. `coordinates()` says where each row lies along its manifold. `crosstab()` counts the
#' rows of each cluster under each label. `to_netcdf()` writes the assignments as maps.
#'
#' @param fit A result of [cluster_cells()].
#' @param cells Rows with the columns that were clustered.
#' @param ... Further options of the Python function.
#' @param labels A label for each row that was clustered, such as a climate zone.
#' @param path The file to write.
#' @return `describe()` returns a data frame with a row for each cluster; `coordinates()` one of
#'   `cluster`, `axis_0`, `axis_1`, ...; `crosstab()` a `table`; and `to_netcdf()` `path`,
#'   invisibly.
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' head(coordinates(fit, iris))
#' crosstab(fit, iris$Species)
#' @export
coordinates <- function(fit, cells, ...) {
  on_result("clustering", "coordinates", fit, cells, ...)
}

#' @rdname coordinates
#' @export
describe <- function(fit, ...) {
  on_result("clustering", "describe", fit, ...)
}

#' @rdname coordinates
#' @export
crosstab <- function(fit, labels, ...) {
  counts <- as.matrix(on_result("clustering", "crosstab", fit, by_position(labels), ...)[-1])
  names(dimnames(counts)) <- c("cluster", "label")
  as.table(counts)
}

#' @rdname coordinates
#' @export
to_netcdf <- function(fit, path, ...) {
  on_result("clustering", "to_netcdf", fit, path, ...)
  invisible(path)
}

#' Merge clusters into fewer
#'
#' From the many clusters that compress best to the few that a person can read, with no refit.
#' Smaller counts merge the same groups further.
#'
#' @param x A result of [cluster_cells()].
#' @param y,n_clusters The number of clusters to keep, under either name.
#' @param ... Unused.
#' @return A result like any other.
#' @examplesIf mdltable_available()
#' merge(cluster_cells(simulate_climate(step = 6), eps = 0.01), n_clusters = 2)
#' @export
merge.mdl_clustering <- function(x, y, ..., n_clusters = y) {
  mdl_call("merge", x, n_clusters = n_clusters)
}

#' Cluster a Parquet dataset that is larger than memory
#'
#' `cluster_parquet()` fits a sample of the rows. `predict_parquet()` assigns all the rows, a batch
#' at a time. The dataset never enters R.
#'
#' @param source A Parquet file, or a folder of them.
#' @param out A Parquet file in which to write every row's assignment.
#' @param fit A clustering.
#' @inheritParams stemma
#' @param ... `sample`, the number of rows to fit, and the options of [cluster_cells()].
#' @return `cluster_parquet()` returns the fit to the sample, and `predict_parquet()` `out`,
#'   invisibly.
#' @examplesIf mdltable_available()
#' source <- tempfile(fileext = ".parquet")
#' arrow::write_parquet(iris, source)
#' fit <- cluster_parquet(source, sample = 100, eps = 0.01)
#' arrow::read_parquet(predict_parquet(fit, source, tempfile(fileext = ".parquet")))
#' @export
cluster_parquet <- function(source, out = NULL, ..., seed = NULL) {
  mdl_call("cluster_parquet", source, out = out, ..., seed = chosen_seed(seed))
}

#' @rdname cluster_parquet
#' @export
predict_parquet <- function(fit, source, out) {
  on_result("clustering", "predict_parquet", fit, source, out)
  invisible(out)
}
