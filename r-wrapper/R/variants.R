#' Read or check a collation
#'
#' A collation has a row for each witness and a column for each locus. `NA` is a lacuna (no
#' evidence) and `""` is an omission (a reading). The word `"NA"` is text.
#'
#' Every function that takes a collation takes a data frame, a matrix or a `phyDat`. The sigla are
#' the row names or, where there are none, a column called `witness` or `siglum`, or a first
#' column of distinct text called `id`, `name`, `ms` or the like. A table that is laid out
#' otherwise, holds marks such as `#LACUNA#`, or comes from readr is read as its file would be. If
#' that leaves a doubt, the error says what to pass to `as_variants()`.
#'
#' Tibbles and joins have no row names, so `tibble::as_tibble()` puts the sigla in a column
#' `witness`.
#'
#' @param path A file: a table, a workbook, TEI, CollateX JSON, NEXUS, Parquet or Arrow.
#' @param witnesses Whether the witnesses are the `"rows"` or the `"columns"`, or the table is
#'   `"long"` (witness, locus, reading).
#' @param empty Whether an empty cell is `"missing"` or an `"omission"`; `"auto"` judges each gap
#'   by its length. In a table with no `""`, the `NA` are its empty cells. By default
#'   `as_variants()` takes `NA` for a lacuna and `""` for an omission.
#' @param variants A collation.
#' @param ... Further options of the Python function.
#' @return A data frame of class `mdl_variants`, with a last column `mask` that lists each row's
#'   lacunae. A value that you fill in counts, unless you have rewritten its row's mask.
#' @examplesIf mdltable_available()
#' path <- tempfile(fileext = ".csv")
#' writeLines(c("A,B,C", "in,in,on", "the,a,a", "word,word,word", "was,was,is"), path)
#' read_variants(path, witnesses = "columns")
#' @export
read_variants <- function(path, witnesses = "auto", empty = "auto", ...) {
  mdl_call("read_variants", path, witnesses = witnesses, empty = empty, ...)
}

#' @rdname read_variants
#' @export
as_variants <- function(variants, witnesses = "auto", empty = NULL) {
  mdl_call("as_variants", send_variants(variants, witnesses, empty))
}

#' @exportS3Method tibble::as_tibble
as_tibble.mdl_variants <- function(x, ..., rownames) { # nolint: object_name_linter.
  named <- is.character(attr(x, "row.names")) && !"witness" %in% names(x)
  if (missing(rownames)) rownames <- if (named) "witness"
  tibble::as_tibble(structure(x, class = "data.frame"), ..., rownames = rownames)
}

#' Align transcriptions
#'
#' `collate()` aligns texts word by word. Near spellings come together. A fragment's missing ends
#' and long gaps are lacunae, and other gaps are omissions.
#'
#' @param texts A named vector with the text of each witness, a named list of their words, a data
#'   frame of sigla and texts, or a folder with a `.txt` file for each, named by siglum.
#' @param ... `encoding`, the files' encoding, should it be detected wrongly.
#' @return A collation, as from [read_variants()].
#' @examplesIf mdltable_available()
#' collate(c(A = "In principio erat uerbum", B = "in principio verbum"))
#' @export
collate <- function(texts, ...) {
  if (is.data.frame(texts)) {
    if (ncol(texts) != 2) refuse("A table of texts must have two columns: the sigla and the texts.")
    texts <- tibble::deframe(texts)
  }
  mdl_call("collate", texts, ...)
}

#' Compare witnesses
#'
#' `distances()` compares each pair of witnesses on the loci that both have. Where they share none
#' the distance is unknown, and `NA`: build a tree with [ape::njs()], or call
#' [drop_fragments()] first.
#'
#' @inheritParams read_variants
#' @param metric `"hamming"`, the share of loci that differ, or `"ncd"`, the normalised
#'   compression distance.
#' @param code `"hamming"`, `"gzip"` or `"mdl"`.
#' @return `distances()` returns a `dist`. `code_lengths()` returns a matrix of bits: `[i, j]` is
#'   witness `i` given `j`, and `[i, i]` is `i` alone. `coverage()` returns each witness's share
#'   of the loci.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' distances(variants)
#' code_lengths(variants)
#' coverage(variants)
#' @export
distances <- function(variants, metric = "hamming", ...) {
  parts <- on_variants("distances", variants, metric, ..., .form = "dist")
  found <- build_dist(parts$values, parts$labels)
  structure(found, method = metric, class = c(if (anyNA(parts$values)) "mdl_dist", "dist"))
}

# ape's nj() is not generic. It asks anyNA() first, and then names no witness.
#' @export
anyNA.mdl_dist <- function(x, recursive = FALSE) {
  unknown <- anyNA(unclass(x))
  if (unknown && identical(sys.function(sys.parent()), ape::nj)) {
    counts <- sort(rowSums(is.na(as.matrix(x))), decreasing = TRUE)
    worst <- sQuote(utils::head(names(counts)[counts > 0], 5), FALSE)
    refuse(paste0(
      "Some witnesses share no locus, and so have no distance; above all ", toString(worst), ". ",
      "Use ape::njs(), or call drop_fragments() before distances()."
    ))
  }
  unknown
}

#' @rdname distances
#' @export
code_lengths <- function(variants, code = "hamming", ...) {
  parts <- on_variants("code_lengths", variants, code = code, ..., .form = "square")
  structure(parts$values, dimnames = list(parts$labels, parts$labels))
}

#' @rdname distances
#' @export
coverage <- function(variants, ...) {
  on_variants("coverage", variants, ...)
}
