#' Clean a collation
#'
#' The `fold_` functions remove differences of case, punctuation or diacritics from the readings.
#' `drop_fragments()` drops the witnesses that have too few loci, and warns of each.
#' `mark_lacuna()` makes a stretch of one witness a lacuna.
#'
#' @inheritParams read_variants
#' @param min_coverage The share of the loci that a witness needs, from 0 to 1.
#' @param witness A siglum.
#' @param first,last Names of loci, both included. By default, the ends of the text.
#' @return A new collation.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("In", "the", "word"), B = c("in", "a", "word."), C = c("on", "a", NA))
#' variants |>
#'   fold_case() |>
#'   fold_punctuation() |>
#'   mark_lacuna("A", last = "1")
#' @export
fold_case <- function(variants, ...) {
  on_variants("fold_case", variants, ...)
}

#' @rdname fold_case
#' @export
fold_punctuation <- function(variants, ...) {
  on_variants("fold_punctuation", variants, ...)
}

#' @rdname fold_case
#' @export
fold_diacritics <- function(variants, ...) {
  on_variants("fold_diacritics", variants, ...)
}

#' @rdname fold_case
#' @export
drop_fragments <- function(variants, min_coverage = 0.5, ...) {
  on_variants("drop_fragments", variants, min_coverage = min_coverage, ...)
}

#' @rdname fold_case
#' @export
mark_lacuna <- function(variants, witness, first = NULL, last = NULL) {
  on_variants("mark_lacuna", variants, witness, first = first, last = last)
}
