#' Find a stemma
#'
#' `stemma()` finds the descent of the witnesses that writes the collation in the fewest bits, and
#' says how sure it is. For DNA and proteins every witness is a tip and none is contaminated.
#'
#' @inheritParams read_variants
#' @param method `"mdl"`, `"mst"`, `"arborescence"`, `"rhm"` or `"ncd"`.
#' @param root The siglum of the witness to put at the root, if known.
#' @param bootstrap How many resamples of the loci give the support. `"mdl"` needs none.
#' @param seed The same seed gives the same result, in R and in Python, where the default is 0. By
#'   default it is drawn from R's generator, so that [set.seed()] holds.
#' @param ... Further options of the Python function. Among them, `dates` is a named vector of
#'   years, or a named list of years and `c(earliest, latest)`; `weights` has a weight for each
#'   locus, or is named by locus.
#' @param original The readings that you judge original, named by locus.
#' @param families A list of vectors of sigla. Each descends from one copy, from which no other
#'   witness does.
#' @param exemplars The sigla of exemplars, named by their copies.
#' @param outgroup The sigla of the witnesses that root the stemma.
#' @param ancestors,contamination Whether a witness may be an ancestor, and whether a copy may have
#'   several exemplars: `TRUE`, `FALSE` or `"auto"`.
#' @return A result (see [save_result()]) with these data frames, and `rooted`, which says whether
#'   the root is given or sure.
#'
#' * `edges`: `parent`, `child`, `kind`, `bits`, `changes`, `support`.
#' * `nodes`: `name`, `lost`, `coverage`, `cluster`, and the chance that it is the `root`.
#' * `families`: `witnesses` (a list) and `support`.
#' * `ancestry`: `ancestor`, `descendant`, `chance`.
#' * `alternatives`: the edges of each `draw`; [alternatives()] gives them as trees.
#' @seealso [evidence()], [as.phylo.mdl_stemma()], [plot.mdl_result()], [tidy.mdl_result()],
#'   [compare()]
#' @examplesIf mdltable_available()
#' variants <- simulate_tradition(8, 200, seed = 1)$variants
#' stemma(variants, families = list(c("W1", "W2")), contamination = FALSE)
#' @export
stemma <- function(variants, method = "mdl", root = NULL, bootstrap = 0, seed = NULL, ...,
                   original = NULL, families = NULL, exemplars = NULL, outgroup = NULL,
                   ancestors = "auto", contamination = "auto") {
  sigla <- function(x) if (!is.null(x)) I(as.character(x))
  if (is.atomic(families) && length(families)) families <- list(families)
  typed <- inherits(variants, c("DNAbin", "AAbin")) ||
    (inherits(variants, "phyDat") && attr(variants, "type") != "USER")
  on_variants(if (typed) "stemma_of_sequences" else "stemma", variants,
    method = method, root = root, bootstrap = bootstrap, seed = chosen_seed(seed), ...,
    original = original, families = if (length(families)) unname(lapply(families, sigla)),
    exemplars = exemplars, outgroup = sigla(outgroup), ancestors = ancestors,
    contamination = contamination
  )
}

#' Look into a stemma
#'
#' * `evidence()` lists the readings that make each family, strongest first, and those that speak
#'   against it. For a witness they are its singular readings.
#' * `shifts()` says where in the text a copy changes exemplar.
#' * `archetype()` gives the reading of the root at each locus, with its chance.
#' * `texts()` reconstructs the readings of every node, lost ones included.
#' * `changes()` lists the readings behind each edge.
#'
#' @param stemma A result of [stemma()].
#' @param ... Further options of the Python function.
#' @return A data frame. That of `evidence()` has `node`, `locus`, `reading`, `against` and `bits`;
#'   of `shifts()`, `child`, `locus`, `before` and `after`; of `archetype()`, `locus`, `reading` and
#'   `chance`; and of `changes()`, `parent`, `child`, `locus`, `before` and `after`. That of
#'   `texts()` is a collation.
#' @examplesIf mdltable_available()
#' found <- stemma(simulate_tradition(8, 200)$variants)
#' head(evidence(found))
#' head(archetype(found))
#' @export
evidence <- function(stemma, ...) {
  on_result("stemma", "evidence", stemma, ...)
}

#' @rdname evidence
#' @export
shifts <- function(stemma, ...) {
  on_result("stemma", "shifts", stemma, ...)
}

#' @rdname evidence
#' @export
archetype <- function(stemma, ...) {
  on_result("stemma", "archetype", stemma, ...)
}

#' @rdname evidence
#' @export
texts <- function(stemma, ...) {
  on_result("stemma", "texts", stemma, ...)
}

#' @rdname evidence
#' @export
changes <- function(stemma, ...) {
  on_result("stemma", "changes", stemma, ...)
}

#' Price several stemmata side by side
#'
#' `compare()` prices each stemma as [score()] does, and tests whether it is longer than the
#' shortest by more than chance.
#'
#' @inheritParams read_variants
#' @param hypotheses A named list of stemmata, each as for [score()], or a `multiPhylo`.
#' @return A data frame with a row for each stemma: its `bits`, their `difference` from the
#'   shortest, and `p`.
#' @examplesIf mdltable_available()
#' variants <- simulate_tradition(8, 200, damage = 0)$variants
#' compare(variants, list(found = stemma(variants), joined = ape::nj(distances(variants))))
#' @export
compare <- function(variants, hypotheses, ...) {
  if (!is.list(hypotheses) || inherits(hypotheses, c("phylo", "mdl_result", "data.frame"))) {
    refuse("`hypotheses` must be a list of stemmata, as in list(mine = edges, found = found).")
  }
  labels <- ifelse(is_named(hypotheses), names(hypotheses), seq_along(hypotheses))
  if (anyDuplicated(labels)) refuse("Two hypotheses share a name. Rename one.")
  # `[[` gives each tree of a compressed multiPhylo its tips.
  each <- lapply(seq_along(hypotheses), function(place) hypotheses[[place]])
  on_variants("compare", variants, stats::setNames(each, labels), ...)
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
