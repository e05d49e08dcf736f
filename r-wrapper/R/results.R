#' Results, and saving them
#'
#' A result is a list of plain data frames and numbers. Every result has `bits`, a `ledger` that
#' sums to it, and the `options` that made it. It holds nothing of Python's, so [saveRDS()] works,
#' and it prints, plots and converts to the objects of ape and phangorn where there is no Python.
#' Changing its data frames does not change what its methods see.
#'
#' `save_result()` writes a folder of Arrow files, which Python's `mdl.load` and
#' [arrow::read_feather()] open. `load_result()` opens such a folder, and needs Python only if an
#' older release wrote it.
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
  check_result(result, "result")
  mdl_call("save_with_views", result, folder)
  invisible(result)
}

#' @rdname save_result
#' @export
load_result <- function(folder) {
  tables <- tryCatch(read_folder(folder), error = function(e) NULL, warning = function(w) NULL)
  # Python brings an older folder up to date, and says what is wrong with a damaged one.
  if (is.null(tables$view)) mdl_call("load", folder) else new_result(tables)
}

# The tables of a folder whose checksums hold; mdltable/results/store.py has the format.
read_folder <- function(folder) {
  read <- function(name) readBin(file.path(folder, name), "raw", file.size(file.path(folder, name)))
  crc <- function(bytes) as.numeric(paste0("0x", digest::digest(bytes, "crc32", serialize = FALSE)))
  # After its first eight bytes, an Arrow file is a stream.
  stream <- function(bytes) bytes[9:length(bytes)]
  ledger <- blanked <- read("ledger.arrow")
  seals <- grepRaw("mdltable-crc32:", ledger, fixed = TRUE, all = TRUE) + 15
  blanked[outer(0:7, seals, `+`)] <- charToRaw("0")
  stopifnot(ledger[outer(0:7, seals, `+`)] == charToRaw(hex(crc(blanked))), length(seals) == 2)
  checksums <- unlist(attr(read_ipc(stream(ledger)), "about")$checksums)
  files <- lapply(stats::setNames(nm = names(checksums)), read)
  stopifnot(vapply(files, crc, 0) == checksums)
  tables <- lapply(c(files, ledger.arrow = list(ledger)), stream)
  stats::setNames(tables, sub("[.]arrow$", "", names(tables)))
}

hex <- function(number) {
  sprintf("%04x%04x", number %/% 65536, number %% 65536)
}

# `tables` are Arrow streams: the result's own, and the views of mdltable/r/views.py.
new_result <- function(tables) {
  about <- attr(read_ipc(tables$view), "about")
  facts <- lapply(about$facts, function(fact) {
    if (is.list(fact)) unlist(fact) %||% character() else fact %||% NA
  })
  parts <- c(lapply(tables[about$frames], read_frame), facts, options = list(about$options))
  result <- structure(
    parts,
    class = c(paste0("mdl_", parts$kind), "mdl_result"), summary = about$summary, arrow = tables
  )
  if (result$kind == "clustering") {
    result[about$frames] <- lapply(parts[about$frames], with_cluster_factor, result)
  } else {
    result$nodes$cluster <- factor(result$nodes$cluster)
  }
  result
}

stored <- function(result, name) {
  tables <- attr(result, "arrow")
  if (is.null(tables$view)) {
    # An earlier release made this result.
    tables <- attr(mdl_call("renewed", result), "arrow")
  }
  read_ipc(tables[[name]])
}

on_result <- function(.kind, .name, .result, ...) {
  check_result(.result, .kind)
  value <- mdl_call(.name, .result, ...)
  if (.kind == "clustering" && .name != "impute") with_cluster_factor(value, .result) else value
}

check_result <- function(x, kind) {
  if (!inherits(x, paste0("mdl_", kind))) {
    makers <- c(stemma = "stemma()", clustering = "cluster_cells()")
    maker <- if (kind == "result") paste(makers, collapse = " or ") else makers[[kind]]
    refuse(paste0("A ", class(x)[1], " is not a ", kind, ". Give what ", maker, " returns."))
  }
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
  if (is_stemma(arguments[["edges"]] %||% if (any(given)) arguments[given][[1]])) {
    table <- send_variants(table, picked = !is.null(arguments[["columns"]]))
  }
  forward("score", c(list(table), arguments))
}

is_stemma <- function(x) {
  is.list(x) && length(x) > 1 && !inherits(x, "mdl_clustering") && !"cluster" %in% names(x)
}

# Labels go by position in R, though kmeans() and cutree() name theirs.
by_position <- function(labels) {
  if (is.atomic(labels)) unname(labels) else labels
}
