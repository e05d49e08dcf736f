# Collations to Python and back; mdltable/r/collations.py is the other end.

on_variants <- function(name, variants, ..., .form = "value") {
  options <- list(...)
  table <- send_variants(variants, picked = !is.null(options[["columns"]]))
  forward(name, c(list(table), options), .form)
}

# With `picked`, the user has said which columns count.
send_variants <- function(x, witnesses = "auto", empty = NULL, picked = witnesses != "auto") {
  if (inherits(x, c("DNAbin", "AAbin"))) x <- phangorn::as.phyDat(x)
  if (inherits(x, "ArrowTabular")) x <- as.data.frame(x)
  if (is.data.frame(x) && "mask" %in% attr(x, "row.names") && is.list(x[[1]])) x <- as.matrix(x)
  if (is.matrix(x) && is.list(x)) x <- from_list_matrix(x)
  if (!is.data.frame(x) && !is.matrix(x) && !inherits(x, "phyDat")) {
    return(x)
  }
  if (!inherits(x, "phyDat") && !all(dim(x))) {
    refuse("The table is empty. Give one with rows and columns.")
  }
  parts <- if (is.data.frame(x)) frame_readings(x) else if (is.matrix(x)) matrix_readings(x)
  parts <- parts %||% c(phydat_readings(x), whole = TRUE)
  as_message(list(
    type = "collation", witnesses = witnesses, empty = empty, picked = picked,
    words = write_ipc(list(words = parts$words)),
    places = write_ipc(list(places = as.integer(parts$places))),
    loci = as.list(parts$loci), sigla = as.list(parts$witnesses),
    numbers = if (!is.null(parts$numbers)) as.list(parts$numbers),
    headed = !isFALSE(parts$headed), whole = isTRUE(parts$whole),
    tibble = inherits(x, "tbl_df"),
    mask = if (!is.null(parts$mask)) write_ipc(list(mask = parts$mask)),
    after_mask = as.list(parts$after_mask),
    file_columns = if (!is.null(attr(x, "spec"))) as.list(names(attr(x, "spec")$cols))
  ))
}

# readr's tables are known by their `spec`. Without one, the NA that readr made of empty cells
# would pass for lacunae once the table is transposed.
#' @export
t.spec_tbl_df <- function(x) {
  turned <- NextMethod()
  if (is.character(turned) && anyNA(turned)) attr(turned, "spec") <- list()
  turned
}

# The `coded` form of objects.R.
code_cells <- function(cells, witnesses, loci) {
  places <- vctrs::vec_group_id(cells)
  somewhere <- integer(attr(places, "n"))
  attributes(places) <- NULL
  somewhere[places] <- seq_along(places)
  words <- cells[somewhere]
  if (anyNA(words)) places <- (cumsum(!is.na(words)) * !is.na(words))[places]
  dim(places) <- c(length(cells) / length(loci), length(loci))
  list(places = places, words = as_text(words[!is.na(words)]), witnesses = witnesses, loci = loci)
}

as_text <- function(values) {
  if (!is.double(values) || is.object(values)) {
    return(as.character(values))
  }
  replace(sprintf("%.15g", values), is.na(values), NA)
}

matrix_readings <- function(x) {
  loci <- colnames(x) %||% as.character(seq_len(ncol(x)))
  c(code_cells(as.vector(x), rownames(x), loci), list(
    headed = !is.null(colnames(x)),
    numbers = if (is.null(dimnames(x))) seq_len(nrow(x))
  ))
}

frame_readings <- function(x) {
  at <- match("mask", names(x), nomatch = 0)
  columns <- unclass(x)[seq_along(x) != at]
  if (!length(columns)) refuse("The table has no loci. Give it one column for each locus.")
  other <- !vapply(columns, is.character, NA)
  columns[other] <- Map(column_text, columns[other], names(columns)[other])
  rows <- attr(x, "row.names")
  sigla <- if (is.character(rows)) rows
  coded <- code_cells(unlist(columns, use.names = FALSE), sigla, names(columns))
  # Python takes a row with no reading for a failed join, unless its mask says that it is lost.
  lost <- function() rowSums(coded$places > 0L) <= is.null(sigla)
  c(coded, list(
    numbers = if (is.null(sigla) && .row_names_info(x) > 0) rows,
    mask = if (at) plain_mask(x[[at]], lost),
    after_mask = if (at) names(x)[-seq_len(at)]
  ))
}

column_text <- function(column, name) {
  if (is.list(column) && is.null(dim(column)) && all(lengths(column) == 1)) column <- unlist(column)
  if (is.list(column) || !is.null(dim(column))) {
    refuse(paste0(
      "Column '", name, "' does not hold one reading to a cell. Drop it, or if it came from t(), ",
      "drop the column `mask` before that."
    ))
  }
  as_text(column)
}

# t() and as.matrix() make a matrix of lists from a data frame with a mask.
from_list_matrix <- function(x) {
  if ("mask" %in% rownames(x)) x <- t(x)
  columns <- lapply(seq_len(ncol(x)), function(column) unname(x[, column]))
  frame <- new_frame(stats::setNames(columns, colnames(x) %||% seq_len(ncol(x))), nrow(x))
  `row.names<-`(frame, rownames(x))
}

receive_variants <- function(x) {
  loci <- unlist(x$loci)
  places <- matrix(read_column(x$block), ncol = length(loci))
  readings <- read_column(x$readings)
  columns <- lapply(seq_along(loci), function(locus) readings[places[, locus]])
  missing <- is.na(places)
  mask <- lapply(seq_len(nrow(places)), function(witness) loci[missing[witness, ]])
  structure(
    c(columns, list(mirroring(mask))),
    names = c(loci, "mask"), row.names = unlist(x$witnesses),
    class = c("mdl_variants", "data.frame")
  )
}
