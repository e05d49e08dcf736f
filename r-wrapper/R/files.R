#' Exchange files with other tools
#'
#' The suffix of `path` chooses the format. Sigla stay as they are, where [ape::write.tree()]
#' would rewrite their spaces and brackets.
#'
#' @inheritParams read_variants
#' @param path For a stemma: Newick, NEXUS, DOT or a table of edges. A stemma is also written as
#'   GraphML, as an apparatus in TEI (`.xml`) or reledmac (`.tex`), and as a page that shows its
#'   evidence (`.html`). For a collation or distances: NEXUS, CSV or TSV.
#' @param stemma A result of [stemma()].
#' @param distances What [distances()] or [code_lengths()] returns.
#' @return `read_stemma()` returns a data frame of edges, for [score()] and [sign_similarity()].
#'   The others return `path`, invisibly.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' path <- write_stemma(stemma(variants, method = "mst"), tempfile(fileext = ".dot"))
#' read_stemma(path)
#' @export
read_stemma <- function(path, ...) {
  mdl_call("read_stemma", path, ...)
}

#' @rdname read_stemma
#' @export
write_stemma <- function(stemma, path, ...) {
  check_result(stemma, "stemma")
  mdl_call("write_stemma", stemma, path, ...)
  invisible(path)
}

#' @rdname read_stemma
#' @export
write_variants <- function(variants, path, ...) {
  on_variants("write_variants", variants, path, ...)
  invisible(path)
}

#' @rdname read_stemma
#' @export
write_distances <- function(distances, path, ...) {
  mdl_call("write_distances", distances, path, ...)
  invisible(path)
}

#' Dates and weights from a TEI edition
#'
#' `read_dates()` reads the dates of the witnesses, and `read_weights()` weighs the loci by the
#' `type` and `ana` of their entries. Both are ready for [stemma()].
#'
#' @param path The edition.
#' @param types A named vector with the weight of each type of entry.
#' @param ... Options of [read_variants()] for `read_dates()`, and `encoding` for both.
#' @return `read_dates()` returns a named list of `c(earliest, latest)`, with `NA` for an open end.
#'   `read_weights()` returns a vector named by locus.
#' @examples
#' \dontrun{
#' stemma(read_variants("edition.xml"),
#'   dates = read_dates("edition.xml"), weights = read_weights("edition.xml", c(orthographic = 0))
#' )
#' }
#' @export
read_dates <- function(path, ...) {
  mdl_call("read_dates", path, ...)
}

#' @rdname read_dates
#' @export
read_weights <- function(path, types, ...) {
  unlist(mdl_call("read_weights", path, types, ...))
}
