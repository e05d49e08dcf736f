#' Read or check a collation
#'
#' A collation has a row for each witness and a column for each locus. `NA` is a lacuna (no
#' evidence) and `""` is an omission (a reading). The word `"NA"` is text.
#'
#' Every function that takes a collation takes a data frame, a matrix or a `phyDat`. The sigla are
#' the row names or, where there are none, a column called `witness` or `siglum`, or a first
#' column of distinct text called `id`, `name`, `ms` or the like.
#'
#' @param path A file: a table, a workbook, TEI, CollateX JSON, NEXUS, Parquet or Arrow.
#' @param witnesses Whether the witnesses are the file's `"rows"` or `"columns"`.
#' @param empty Whether an empty cell is `"missing"` or an `"omission"`.
#' @param variants A collation.
#' @param ... Further options of the Python function.
#' @return A data frame of class `mdl_variants`, with a last column `mask` that lists each row's
#'   lacunae.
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
as_variants <- function(variants) {
  mdl_call("as_variants", variants)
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
  parts <- forward("distances", list(variants, metric, ...), "dist")
  structure(
    parts$values,
    Size = length(parts$labels), Labels = parts$labels, Diag = FALSE, Upper = FALSE,
    method = metric, class = "dist"
  )
}

#' @rdname distances
#' @export
code_lengths <- function(variants, code = "hamming", ...) {
  parts <- forward("code_lengths", list(variants, code = code, ...), "square")
  structure(parts$values, dimnames = list(parts$labels, parts$labels))
}

#' @rdname distances
#' @export
coverage <- function(variants, ...) {
  mdl_call("coverage", variants, ...)
}
