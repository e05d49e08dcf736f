# ape's and phangorn's objects, built from plain vectors and taken apart again. The Python package
# runs this file through rpy2, so it uses nothing but base R, ape and phangorn.

# `branches` and `facts` come from tree_parts() in mdltable/r/trees.py.
build_tree <- function(branches, facts, lengths, labels) {
  copy <- branches$kind == "copy"
  links <- cbind(as.integer(branches$parent), as.integer(branches$child))
  inner <- copy & branches$child > length(facts$tips)
  support <- branches$support[inner]
  by_name <- labels == "name" || (labels == "auto" && all(is.na(support)))
  # Support is a number, as in phangorn's own trees, so that plotBS() can round it.
  label <- if (by_name) branches$name[inner] else replace(support, is.na(support), NA)
  # ape writes a network only if each contaminated node has its mark.
  mark <- branches$hybrid[inner]
  if (any(nzchar(mark))) {
    label <- paste0(replace(label, !by_name & (nzchar(mark) | is.na(support)), ""), mark)
  }
  length <- if (lengths == "per_site") branches$changes / facts$n_loci else branches[[lengths]]
  below <- copy & branches$parent > 0
  tree <- new_phylo(links[below, , drop = FALSE], length[below], facts)
  tree$node.label <- label
  attr(tree, "mdltable") <- facts$origin
  if (facts$network) {
    tree$reticulation <- links[!copy, , drop = FALSE]
    class(tree) <- c("evonet", "phylo")
  }
  tree
}

# `branches` come from lay_out_alternatives() in mdltable/exports/stemmata/phylo.py.
build_trees <- function(branches, facts) {
  trees <- lapply(split(seq_along(branches$draw), branches$draw), function(rows) {
    new_phylo(cbind(branches$parent[rows], branches$child[rows]), branches$generations[rows], facts)
  })
  structure(unname(trees), class = "multiPhylo")
}

new_phylo <- function(edge, lengths, facts) {
  tree <- list(
    edge = edge, edge.length = as.double(lengths), Nnode = max(edge) - length(facts$tips),
    tip.label = facts$tips
  )
  # Without a root edge, ape takes a root with three branches for no root.
  if (facts$rooted) tree$root.edge <- 0
  ape::reorder.phylo(structure(tree, class = "phylo"))
}

phylo_parts <- function(tree) {
  labels <- as.character(tree$node.label)[seq_len(tree$Nnode)]
  list(
    as.integer(tree$edge), as.double(tree$edge.length), enc2utf8(as.character(tree$tip.label)),
    enc2utf8(replace(labels, is.na(labels), "")), as.integer(tree$reticulation),
    as.character(attr(tree, "mdltable"))
  )
}

# A `coded` collation is a list of `words`; the `places` of the cells among them, witnesses by
# loci, with 0 for a lacuna; the names of the `witnesses` and `loci`; and the `alphabet`, if
# they are "DNA" or "protein".
build_phydat <- function(coded) {
  places <- matrix(coded$places, length(coded$witnesses))
  as_matrix <- function(cells) matrix(cells, nrow(places), dimnames = list(coded$witnesses, NULL))
  if (any(nzchar(coded$alphabet))) {
    letters <- replace(toupper(coded$words), !nzchar(coded$words), "-")
    type <- c(DNA = "DNA", protein = "AA")[[coded$alphabet]]
    return(phangorn::phyDat(as_matrix(c("?", letters)[places + 1L]), type))
  }
  used <- lapply(seq_len(ncol(places)), function(locus) setdiff(places[, locus], 0L))
  # With one state, phangorn could not tell it from the ambiguity of all states.
  levels <- as.character(seq_len(max(2, lengths(used))))
  states <- vapply(seq_along(used), function(locus) {
    match(places[, locus], used[[locus]], nomatch = 0L)
  }, integer(nrow(places)))
  data <- phangorn::phyDat(as_matrix(c("?", levels)[states + 1L]), "USER", levels, ambiguity = "?")
  key <- data.frame(
    locus = factor(rep(coded$loci, lengths(used)), coded$loci), state = sequence(lengths(used)),
    reading = coded$words[unlist(used)]
  )
  structure(data,
    readings = structure(key, index = attr(data, "index")), class = c("mdl_phyDat", "phyDat")
  )
}

# The `coded` readings of a phyDat. A state that fits several, or a gap in a sequence, is a lacuna.
phydat_readings <- function(data) {
  if (attr(data, "type") == "CODON") data <- phangorn::codon2dna(data)
  key <- attr(data, "readings")
  index <- attr(data, "index")
  if (!identical(attr(key, "index"), index)) key <- NULL
  if (is.data.frame(index)) index <- index[[1]]
  # Where the index and the weights disagree, as in a bootstrap sample, the weights win.
  weight <- attr(data, "weight")
  if (is.null(index) || any(tabulate(index, length(weight)) != weight)) {
    index <- rep(seq_along(weight), weight)
    key <- NULL
  }
  words <- as.character(attr(data, "levels"))
  fits <- attr(data, "contrast") > 0
  state <- max.col(fits, "first") * (rowSums(fits) == 1)
  if (attr(data, "type") != "USER") state[state %in% which(words == "-")] <- 0L
  patterns <- matrix(state[unlist(data, use.names = FALSE)], length(data), byrow = TRUE)
  places <- patterns[, index, drop = FALSE]
  loci <- as.character(seq_along(index))
  if (!is.null(key)) {
    loci <- levels(key$locus)
    words <- key$reading
    before <- cumsum(c(0L, tabulate(key$locus, length(loci))))[seq_along(loci)]
    places <- (places + rep(before, each = length(data))) * (places > 0L)
  }
  witnesses <- enc2utf8(as.character(if (is.null(names(data))) seq_along(data) else names(data)))
  list(places = places, words = enc2utf8(words), witnesses = witnesses, loci = loci)
}

build_dist <- function(values, labels) {
  structure(
    replace(values, is.nan(values), NA),
    Size = length(labels), Labels = labels, Diag = FALSE, Upper = FALSE, class = "dist"
  )
}
