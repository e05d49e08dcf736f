#' @importFrom ape as.phylo
#' @export
ape::as.phylo

#' @importFrom ape as.evonet
#' @export
ape::as.evonet

#' A stemma as ape's trees and networks
#'
#' Every witness is a tip, and a surviving ancestor hangs from its own node on a branch of length
#' zero. Lost nodes are inner nodes, and polytomies stay. A run of lost generations becomes one
#' branch. The trees of a forest hang from an unnamed root, each on a branch as long as the longest
#' real one. The tree is unrooted unless the stemma is `rooted`. None of this needs Python.
#'
#' `as.phylo()` leaves contamination out. `as.evonet()` carries it as reticulations between inner
#' nodes, and labels the recipients `#H1`, `#H2`, ..., as [ape::write.evonet()] needs.
#'
#' `alternatives()` gives the stemmata behind the support, all of equal weight: near-shortest ones
#' for the method `"mdl"`, and bootstrap replicates for the others. Their branch lengths count
#' generations. A node's support is the share of them that part the witnesses as its branch does,
#' which [ape::prop.clades()] counts. Reroot with `ape::root(tree, ..., edgelabel = TRUE)`.
#'
#' [score()], [compare()] and [sign_similarity()] take a `phylo` or an `evonet`. While the tree
#' keeps its shape, they see the stemma's own edges. In any other tree a tip on a branch of length
#' zero is a surviving ancestor, and the other inner nodes are lost.
#'
#' @param x A result of [stemma()].
#' @param lengths Branch lengths: `"bits"`, `"changes"`, or changes `"per_site"`.
#' @param labels What goes in `node.label`: the `"name"` of a lost node, or the `"support"` of
#'   its clade, from 0 to 1. `"auto"` is support if the stemma has alternatives.
#' @param ... Unused.
#' @return A `phylo`, an `evonet` or a `multiPhylo`.
#' @examplesIf mdltable_available()
#' found <- stemma(simulate_tradition(8, 200)$variants)
#' ape::write.tree(as.phylo(found, lengths = "per_site"))
#' ape::consensus(alternatives(found), p = 0.5)
#' @export
as.phylo.mdl_stemma <- function(x, lengths = "bits", labels = "auto", ...) {
  tree_view(x, "view_tree", lengths, labels)
}

#' @rdname as.phylo.mdl_stemma
#' @export
as.evonet.mdl_stemma <- function(x, lengths = "bits", labels = "auto", ...) {
  tree_view(x, "view_network", lengths, labels)
}

tree_view <- function(x, name, lengths, labels) {
  check_choice("lengths", lengths, c("bits", "changes", "per_site"))
  check_choice("labels", labels, c("auto", "name", "support"))
  branches <- stored(x, name)
  build_tree(branches, attr(branches, "about"), lengths, labels)
}

#' @rdname as.phylo.mdl_stemma
#' @export
alternatives <- function(x) {
  check_result(x, "stemma")
  branches <- stored(x, "view_alternatives")
  if (!length(branches$draw)) {
    refuse("This stemma has no alternatives. Use method = \"mdl\", or set `bootstrap`.")
  }
  build_trees(branches, attr(stored(x, "view_tree"), "about"))
}
