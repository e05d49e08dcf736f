#' Exchange files with other tools
#'
#' The suffix of `path` chooses the format. Sigla stay as they are, where [ape::write.tree()]
#' would rewrite their spaces and brackets.
#'
#' @inheritParams read_variants
#' @param path For a stemma: Newick, NEXUS, DOT, GraphML (written only) or a table of edges. For a
#'   collation or distances: NEXUS, CSV or TSV.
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
  mdl_call("write_stemma", stemma, path, ...)
  invisible(path)
}

#' @rdname read_stemma
#' @export
write_variants <- function(variants, path, ...) {
  mdl_call("write_variants", variants, path, ...)
  invisible(path)
}

#' @rdname read_stemma
#' @export
write_distances <- function(distances, path, ...) {
  mdl_call("write_distances", distances, path, ...)
  invisible(path)
}
