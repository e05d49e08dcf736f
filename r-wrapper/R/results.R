#' Results, and saving them
#'
#' A result is a list of plain data frames and numbers. Every result has `bits`, a `ledger` that
#' sums to it, and the `options` that made it. It holds nothing of Python's, so [saveRDS()] works.
#' Changing its data frames does not change what its methods see.
#'
#' `save_result()` writes a folder of Arrow files, which Python's `mdl.load` and
#' [arrow::read_feather()] open. `load_result()` opens such a folder.
#'
#' @param result,x,object A result.
#' @param folder A new or empty folder, or one that holds an earlier result.
#' @param ... Unused.
#' @return `load_result()` returns the result. `summary()` returns its description and `ledger`.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' folder <- tempfile()
#' save_result(stemma(variants, method = "mst"), folder)
#' summary(load_result(folder))
#' @export
save_result <- function(result, folder) {
  mdl_call("save", result, folder)
  invisible(result)
}

#' @rdname save_result
#' @export
load_result <- function(folder) {
  mdl_call("load", folder)
}

#' @rdname save_result
#' @export
print.mdl_result <- function(x, ...) {
  tables <- names(Filter(is.data.frame, unclass(x)))
  writeLines(c(attr(x, "summary"), paste("Tables:", paste0("$", tables, collapse = ", "))))
  invisible(x)
}

#' @rdname save_result
#' @export
summary.mdl_result <- function(object, ...) {
  parts <- list(description = attr(object, "summary"), bits = object$bits, ledger = object$ledger)
  structure(parts, class = "summary.mdl_result")
}

#' @export
print.summary.mdl_result <- function(x, ...) {
  writeLines(c(x$description, ""))
  print(x$ledger, row.names = FALSE, ...)
  invisible(x)
}

#' Price anyone's stemma or partition
#'
#' The price is in the same bits as [stemma()] and [cluster_cells()], so the smaller is the better
#' explanation, and the ledgers show where one loses.
#'
#' @param table A collation, or a table of cells.
#' @param ... For a collation, `edges`: a `phylo`, an `evonet`, a result of [stemma()], or a data
#'   frame of `parent` and `child` in which any name that is not a witness is a lost node. For
#'   cells, `labels`: one for each row, or a column's name. Then further options of the Python
#'   function, such as `eps`.
#' @return A result with `bits` and `ledger`.
#' @examplesIf mdltable_available()
#' score(iris[1:4], iris$Species, eps = 0.01)$ledger
#' @export
score <- function(table, ...) {
  arguments <- list(...)
  given <- !is_named(arguments) | names(arguments) %||% "" == "labels"
  arguments[given] <- lapply(arguments[given], by_position)
  forward("score", c(list(table), arguments))
}

# Labels go by position in R, though kmeans() and cutree() name theirs.
by_position <- function(labels) {
  if (is.atomic(labels)) unname(labels) else labels
}
