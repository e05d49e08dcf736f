#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' A result as tibbles
#'
#' `tidy()` gives one of a result's tables: by default a stemma's `edges`, or a clustering's
#' `clusters`. `glance()` sums the result up in one row. `augment()` adds to each witness or row
#' what was found for it, in columns that start with a dot. Only `newdata` needs Python.
#'
#' @param x A result.
#' @param table The name of a table, such as `"families"`, `"ancestry"`, `"axes"` or `"ledger"`.
#' @param data For a stemma, any table about the witnesses, with their sigla as row names or in a
#'   column `witness` or `siglum`. For a clustering, the rows that were clustered, in their order.
#' @param newdata Other rows, to assign to the clusters.
#' @param ... Unused.
#' @return A tibble. For a witness, `augment()` adds its `.exemplar`, the `.changes` and `.support`
#'   of that edge, whether it is `.contaminated`, its `.coverage` and its `.cluster`. For a row it
#'   adds the columns of `assignments`.
#' @examplesIf mdltable_available()
#' fit <- cluster_cells(iris, eps = 0.01)
#' glance(fit)
#' augment(fit, iris)
#' tidy(stemma(simulate_tradition(8, 200)$variants), "families")
#' @export
tidy.mdl_result <- function(x, table = NULL, ...) {
  table <- table %||% switch(x$kind, stemma = "edges", clustering = "clusters")
  check_choice("table", table, names(Filter(is.data.frame, unclass(x))))
  tibble::as_tibble(x[[table]])
}

#' @rdname tidy.mdl_result
#' @export
glance.mdl_stemma <- function(x, ...) {
  tibble::tibble(
    method = x$options$method, witnesses = sum(!x$nodes$lost), lost = sum(x$nodes$lost),
    contaminations = sum(x$edges$kind == "contamination"), trees = length(x$roots),
    rooted = isTRUE(x$rooted), bits = x$bits
  )
}

#' @rdname tidy.mdl_result
#' @export
glance.mdl_clustering <- function(x, ...) {
  tibble::tibble(
    method = x$options$method, nobs = nrow(x$assignments), clusters = nrow(x$clusters),
    outliers = sum(x$assignments$outlier), eps = x$options$eps, bits = x$bits
  )
}

#' @rdname tidy.mdl_result
#' @export
augment.mdl_stemma <- function(x, data = NULL, ...) {
  data <- with_row_names(data %||% data.frame(witness = x$nodes$name[!x$nodes$lost]), "witness")
  key <- which(tolower(names(data)) %in% c("witness", "siglum"))
  if (!length(key)) refuse("`data` has no sigla. Put them in a column `witness`.")
  sigla <- as.character(data[[key[1]]])
  copy <- x$edges$kind == "copy"
  edge <- x$edges[copy, ][match(sigla, x$edges$child[copy]), ]
  node <- x$nodes[match(sigla, x$nodes$name), ]
  with_dots(data, list(
    exemplar = edge$parent, changes = edge$changes, support = edge$support,
    contaminated = replace(sigla %in% x$edges$child[!copy], is.na(node$name), NA),
    coverage = node$coverage, cluster = node$cluster
  ))
}

#' @rdname tidy.mdl_result
#' @export
augment.mdl_clustering <- function(x, data = NULL, newdata = NULL, ...) {
  rows <- predict(x, newdata)
  found <- seq_along(rows) >= match("cluster", names(rows))
  data <- newdata %||% data %||% rows[!found]
  if (nrow(data) != nrow(rows)) {
    refuse("`data` must be the rows that were clustered. Give other rows as `newdata`.")
  }
  with_dots(with_row_names(data, ".rownames"), rows[found])
}

with_row_names <- function(data, name) {
  data <- as.data.frame(data)
  named <- is.character(attr(data, "row.names")) && !name %in% names(data)
  tibble::as_tibble(data, rownames = if (named) name)
}

with_dots <- function(data, columns) {
  data[paste0(".", names(columns))] <- columns
  data
}
