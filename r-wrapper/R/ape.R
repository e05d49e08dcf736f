#' @importFrom ape as.phylo
#' @export
ape::as.phylo

#' @importFrom ape as.evonet
#' @export
ape::as.evonet

#' A stemma as an ape tree or network
#'
#' Every witness is a tip, and a surviving ancestor hangs from its own node on a branch of length
#' zero. Lost nodes are inner nodes, and polytomies stay. A run of lost generations becomes one
#' branch. The trees of a forest hang from an unnamed root, each on a branch as long as the longest
#' real one. `as.phylo()` leaves contamination out; `as.evonet()` carries it as reticulations
#' between inner nodes.
#'
#' [score()] and [sign_similarity()] take a `phylo` or an `evonet`. While the tree keeps its
#' shape, they see the stemma's own edges. In any other tree a tip on a branch of length zero is a
#' surviving ancestor, and the other inner nodes are lost.
#'
#' Support belongs to the branch above its node, so reroot with
#' `ape::root(tree, ..., edgelabel = TRUE)`.
#'
#' @param x A result of [stemma()].
#' @param lengths Branch lengths: `"bits"` or `"changes"`.
#' @param labels What goes in `node.label`: the `"name"` of a lost node, or the `"support"` of
#'   the branch above. `"auto"` is support if the stemma was bootstrapped.
#' @param ... Unused.
#' @return A rooted `phylo` or `evonet`.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' tree <- as.phylo(stemma(variants, method = "mst"))
#' ape::write.tree(tree)
#' @export
as.phylo.mdl_stemma <- function(x, lengths = "bits", labels = "auto", ...) {
  build_tree(mdl_call("as_phylo", x, lengths = lengths, labels = labels))
}

#' @rdname as.phylo.mdl_stemma
#' @export
as.evonet.mdl_stemma <- function(x, lengths = "bits", labels = "auto", ...) {
  parts <- mdl_call("as_phylo", x, lengths = lengths, labels = labels, network = TRUE)
  ape::evonet(build_tree(parts), parts$reticulation)
}

build_tree <- function(parts) {
  tree <- list(
    edge = parts$edge, edge.length = parts$edge_length, Nnode = length(parts$node_label),
    tip.label = parts$tip_label, node.label = parts$node_label, root.edge = 0
  )
  ape::reorder.phylo(structure(tree, class = "phylo", mdltable = parts$origin))
}

send_phylo <- function(tree) {
  links <- function(ends) if (!is.null(ends)) send_array(matrix(as.integer(ends), ncol = 2))
  labels <- as.character(tree$node.label)[seq_len(tree$Nnode)]
  list(type = "phylo", parts = list(
    edge = links(tree$edge),
    edge_length = send_array(as.double(tree$edge.length)),
    tip_label = send(I(as.character(tree$tip.label))),
    node_label = send(I(replace(labels, is.na(labels), ""))),
    reticulation = links(tree$reticulation),
    origin = attr(tree, "mdltable")
  ))
}

#' A collation as a phangorn alignment
#'
#' Every locus is kept. Each numbers its own readings `"1"`, `"2"`, ..., however many there are,
#' and a lacuna is `"?"`, which fits any of them. An omission is a reading.
#'
#' A `phyDat` is also valid input wherever a collation is: its ambiguous states are lacunae.
#'
#' @param x A collation from [read_variants()] or [as_variants()], or a result of [stemma()], which
#'   gives the collation that it was found from.
#' @param ... Unused.
#' @return A `phyDat`. Its attribute `"readings"` gives the `reading` of each `locus` and `state`.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' alignment <- phangorn::as.phyDat(as_variants(variants))
#' attr(alignment, "readings")
#' @name as.phyDat.mdl_variants
#' @exportS3Method phangorn::as.phyDat
as.phyDat.mdl_variants <- function(x, ...) { # nolint: object_name_linter.
  parts <- mdl_call("as_phydat", x)
  states <- matrix(c(parts$levels, "?")[parts$codes], nrow(parts$codes))
  rownames(states) <- parts$witnesses
  data <- phangorn::phyDat(states, type = "USER", levels = parts$levels, ambiguity = "?")
  key <- data.frame(
    locus = factor(parts$loci[parts$locus], parts$loci), state = parts$state,
    reading = parts$reading
  )
  structure(data, readings = structure(key, index = attr(data, "index")))
}

#' @rdname as.phyDat.mdl_variants
#' @exportS3Method phangorn::as.phyDat
as.phyDat.mdl_stemma <- as.phyDat.mdl_variants # nolint: object_name_linter.

send_phydat <- function(data) {
  key <- attr(data, "readings")
  patterns <- matrix(as.integer(unlist(data, use.names = FALSE)), ncol = length(data))
  list(type = "phydat", parts = list(
    witnesses = send(I(names(data))),
    patterns = send_array(patterns),
    weight = send_array(as.integer(attr(data, "weight"))),
    index = send_array(as.integer(unlist(attr(data, "index")))),
    tokens = send(I(as.character(attr(data, "allLevels")))),
    n_states = send_array(as.integer(rowSums(attr(data, "contrast") > 0))),
    key = if (!is.null(key) && identical(attr(key, "index"), attr(data, "index"))) {
      send(list(I(levels(key$locus)), I(as.integer(key$locus)), I(key$reading)))
    }
  ))
}
