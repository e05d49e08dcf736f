#' Find a stemma
#'
#' `stemma()` finds the descent of the witnesses that writes the collation in the fewest bits.
#' `texts()` reconstructs the readings of every node, lost ones included, and `changes()` lists
#' the readings behind each edge.
#'
#' @inheritParams read_variants
#' @param method `"mdl"`, `"mst"`, `"arborescence"`, `"rhm"` or `"ncd"`.
#' @param root The siglum of the witness to put at the root, if known.
#' @param bootstrap How many resamples of the loci give each edge its support.
#' @param seed The same seed gives the same result, in R and in Python.
#' @param ... Further options of the Python function. Among them, `dates` is a named vector of
#'   years, or a named list of years and `c(earliest, latest)`; `weights` has a weight for each
#'   locus, or is named by locus.
#' @param stemma A result of `stemma()`.
#' @return `stemma()` returns a result (see [save_result()]) with the data frames `edges` (`parent`,
#'   `child`, `kind`, `bits`, `changes`, `support`) and `nodes` (`name`, `lost`, `coverage`,
#'   `cluster`).
#' @seealso [as.phylo.mdl_stemma()], [plot.mdl_result()], [score()]
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' found <- stemma(variants, method = "mst", root = "A")
#' found$edges
#' changes(found)
#' texts(found)
#' @export
stemma <- function(variants, method = "mdl", root = NULL, bootstrap = 0, seed = 0, ...) {
  options <- list(method = method, root = root, bootstrap = bootstrap, seed = seed, ...)
  forward("stemma", c(list(variants), options))
}

#' @rdname stemma
#' @export
texts <- function(stemma, ...) {
  mdl_call("texts", stemma, ...)
}

#' @rdname stemma
#' @export
changes <- function(stemma, ...) {
  mdl_call("changes", stemma, ...)
}

#' How far two stemmata agree
#'
#' For every triple of witnesses, do both stemmata agree on which of two is nearer to the third?
#'
#' @param stemma_or_edges,true_edges Each a result of [stemma()], a `phylo`, or a data frame of
#'   `parent` and `child`.
#' @param witnesses The witnesses to compare. By default, those that both stemmata have.
#' @return The average sign similarity, from 0 to 1.
#' @examplesIf mdltable_available()
#' truth <- data.frame(parent = c("x", "x", "y", "y", "x"), child = c("A", "B", "C", "D", "y"))
#' sign_similarity(ape::read.tree(text = "((A,C),(B,D));"), truth)
#' @export
sign_similarity <- function(stemma_or_edges, true_edges, witnesses = NULL) {
  pair <- list(stemma_or_edges, true_edges)
  if (is.null(witnesses) && any(vapply(pair, inherits, NA, "phylo"))) {
    witnesses <- do.call(intersect, lapply(pair, candidate_witnesses))
  }
  if (!is.null(witnesses)) witnesses <- I(as.character(witnesses))
  mdl_call("sign_similarity", stemma_or_edges, true_edges, witnesses = witnesses)
}

# Python sees a tree as edges alone, where its inner nodes would pass for witnesses.
candidate_witnesses <- function(x) {
  if (inherits(x, "phylo")) {
    x$tip.label
  } else if (inherits(x, "mdl_stemma")) {
    x$nodes$name[!x$nodes$lost]
  } else {
    c(as.character(x$parent), as.character(x$child))
  }
}
