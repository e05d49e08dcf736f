expect_usable <- function(found, variants) {
  tree <- as.phylo(found)
  witnesses <- rownames(variants)
  expect_setequal(tree$tip.label, witnesses)
  expect_no_match(capture.output(ape::checkValidPhylo(tree)), "FATAL|MODERATE")
  expect_identical(ape::is.rooted(tree), found$rooted)
  expect_false(ape::has.singles(tree))
  withr::local_pdf(NULL)
  expect_no_error(plot(tree))
  expect_no_error(plot(as.evonet(found)))
  expect_setequal(rownames(cophenetic(tree)), witnesses)
  expect_length(ape::root(tree, witnesses[2], resolve.root = TRUE)$tip.label, length(witnesses))
  expect_setequal(ape::drop.tip(tree, witnesses[1])$tip.label, witnesses[-1])
  written <- ape::read.tree(text = ape::write.tree(tree))
  expect_true(all.equal(written, tree))
  alignment <- phangorn::as.phyDat(found)
  expect_identical(names(alignment), tree$tip.label)
  expect_gt(phangorn::parsimony(tree, alignment, "sankoff"), 0)
  expect_gt(phangorn::parsimony(tree, alignment), 0)
  if (length(witnesses) > 2) {
    expect_equal(suppressMessages(phangorn::RF.dist(tree, written)), 0)
    expect_setequal(ape::njs(distances(variants))$tip.label, witnesses)
    whole <- suppressWarnings(drop_fragments(variants, 0.51))
    expect_setequal(phangorn::NJ(distances(whole))$tip.label, rownames(whole))
  }
}

test_that("ape and phangorn work on a star, a chain and two witnesses", {
  for (exemplars in list(star = c(1, 1, 1, 1), chain = 1:4, pair = 1)) {
    variants <- copies(exemplars)
    found <- stemma(variants, method = "mst", root = "A")
    expect_usable(found, variants)
    steps <- cophenetic(as.phylo(found, lengths = "changes"))
    expect_equal(steps[rownames(variants), rownames(variants)], 60 * as.matrix(distances(variants)))
    fewest <- phangorn::parsimony(as.phylo(found), phangorn::as.phyDat(found), "sankoff")
    expect_equal(fewest, sum(found$edges$changes))
  }
})

test_that("ape and phangorn work on Heinrichi", {
  variants <- read_heinrichi()
  expect_usable(stemma(variants), variants)
})

test_that("a forest is one tree, and comes back a forest", {
  variants <- copies(c(1, 1, 3, 4))
  variants[1:2, 7:60] <- variants[3:5, 1:6] <- NA
  found <- stemma(variants, method = "mst")
  expect_setequal(c("red", "blue")[found$nodes$cluster], c("red", "blue"))
  expect_setequal(as.phylo(found)$tip.label, rownames(variants))
  expect_equal(sign_similarity(as.phylo(found), found), 1)
})

test_that("a tree that went through Newick keeps its surviving ancestors", {
  found <- stemma(copies(c(1, 1, 2, 2, 4)), method = "mst", root = "A")
  expect_equal(sign_similarity(ape::read.tree(text = ape::write.tree(as.phylo(found))), found), 1)
})

test_that("trees are compared on their tips alone", {
  trees <- ape::read.tree(text = c("((A,B)x,(C,D)y)z;", "((A,C)x,(B,D)y)z;"))
  edges <- lapply(list(c("A", "B", "C", "D"), c("A", "C", "B", "D")), function(tips) {
    data.frame(parent = c("x", "x", "y", "y", "z", "z"), child = c(tips, "x", "y"))
  })
  expected <- sign_similarity(edges[[1]], edges[[2]], witnesses = c("A", "B", "C", "D"))
  expect_equal(sign_similarity(trees[[1]], trees[[2]]), expected)
})

test_that("a corrupt tree is refused", {
  tree <- ape::read.tree(text = "((A,B),(C,D));")
  tree$edge[2, 2] <- 2L
  expect_error(sign_similarity(tree, tree), "one tree", class = "mdltable_input_error")
})

test_that("a phyDat keeps every locus, reading and siglum", {
  alignment <- phangorn::as.phyDat(as_variants(awkward()))
  expect_equal(sum(attr(alignment, "weight")), ncol(awkward()))
  expect_identical(unname(as.character(alignment) == "?"), unname(is.na(as.matrix(awkward()))))
  expect_identical(as_variants(alignment), as_variants(awkward()))
  found <- stemma(alignment, method = "mst")
  expect_setequal(as.phylo(found)$tip.label, rownames(awkward()))
  kept <- as_variants(phangorn::as.phyDat(found))
  expect_identical(readings(kept[rownames(awkward()), ]), readings(awkward()))
})

test_that("a locus may have 100 readings", {
  variants <- data.frame(many = paste0("w", 1:100), same = "a", row.names = paste0("W", 1:100))
  alignment <- phangorn::as.phyDat(as_variants(variants))
  expect_equal(phangorn::parsimony(as.phylo(stemma(variants, "mst")), alignment, "sankoff"), 99)
  expect_identical(readings(as_variants(alignment)), readings(variants))
})

test_that("a phyDat that phangorn has cut or resampled is read by its states", {
  variants <- as_variants(simulate_tradition(6, 80, seed = 1)$variants)
  alignment <- phangorn::as.phyDat(variants)
  expect_equal(c(distances(alignment[, 80:21])), c(distances(variants[21:80])))
  withr::local_seed(1)
  sample <- phangorn::bootstrap.phyDat(alignment, identity, bs = 1)[[1]]
  expect_equal(c(distances(sample)), c(phangorn::dist.hamming(sample, exclude = "pairwise")))
})

test_that("Hamming distances equal phangorn's wherever witnesses overlap", {
  data("Laurasiatherian", package = "phangorn", envir = environment())
  heinrichi <- read_heinrichi(empty = "missing")
  for (alignment in list(Laurasiatherian, phangorn::as.phyDat(heinrichi))) {
    theirs <- phangorn::dist.hamming(alignment, exclude = "pairwise")
    expect_equal(as.matrix(distances(alignment)), as.matrix(replace(theirs, is.nan(theirs), NA)))
  }
  expect_identical(distances(heinrichi), distances(alignment))
  expect_true(anyNA(distances(heinrichi)))
})

test_that("node labels are the shares of the alternatives that have the clade", {
  expect_shares <- function(tree, trees) {
    counts <- ape::prop.clades(tree, trees)
    shares <- as.numeric(tree$node.label)
    expect_equal(replace(shares, shares == 0, NA)[-1], counts[-1] / length(trees))
  }
  variants <- simulate_tradition(12, 80, seed = 4)$variants
  stemmata <- list(
    stemma(variants, seed = 0), stemma(variants, root = "W03", seed = 0),
    stemma(variants, "mst", bootstrap = 7, seed = 0)
  )
  for (found in stemmata) {
    tree <- as.phylo(found)
    trees <- alternatives(found)
    expect_lt(min(tree$node.label, na.rm = TRUE), 1)
    expect_shares(tree, trees)
    expect_shares(ape::root(ape::unroot(tree), "W07", edgelabel = TRUE), trees)
    expect_setequal(ape::consensus(trees, p = 0.5)$tip.label, rownames(variants))
  }
  expect_length(trees, 7)
  expect_error(alternatives(stemma(variants, "mst")), "bootstrap", class = "mdltable_input_error")
})

test_that("two alignments join, whatever their readings and witnesses", {
  few <- phangorn::as.phyDat(as_variants(copies(1:2, 6)))
  many <- phangorn::as.phyDat(as_variants(cbind(z = c(B = "x", C = "y", D = "z"))))
  both <- as_variants(cbind(few, many, compress = FALSE))
  expect_identical(both$z, c(NA, "x", "y", "z"))
  expect_identical(both[["1"]], c("a", "b", "b", NA))
  expect_equal(phangorn::parsimony(ape::read.tree(text = "(A,B,(C,D));"), c(few, many)), 8)
})

test_that("sequences are tips, and come back with their ancestors", {
  withr::local_seed(1)
  truth <- ape::rtree(8, br = 0.05)
  bases <- ape::as.DNAbin(phangorn::simSeq(truth, 400))
  bases[1, 1:3] <- ape::as.DNAbin(c("n", "-", "r"))
  found <- stemma(bases)
  expect_output(print(found), "DNA")
  expect_false(any(found$edges$parent %in% truth$tip.label))
  tree <- as.phylo(found, lengths = "per_site")
  expect_equal(phangorn::RF.dist(ape::unroot(tree), ape::unroot(truth)), 0)
  expect_equal(sum(tree$edge.length), sum(found$edges$changes) / 400)
  given <- as.character(ape::as.DNAbin(found))[rownames(bases), ]
  expect_identical(given[, -(1:3)], as.character(bases)[, -(1:3)])
  expect_identical(given[1, 1:3], rep("?", 3))
  every <- as.character(phangorn::as.phyDat(found, reconstructed = TRUE))
  expect_identical(unname(every), tolower(unname(as.matrix(texts(found)[1:400]))))
  protein <- stemma(phangorn::simSeq(truth, 200, type = "AA", model = "WAG"))
  expect_identical(attr(phangorn::as.phyDat(protein), "type"), "AA")
  expect_error(ape::as.DNAbin(protein), "not DNA", class = "mdltable_input_error")
})

test_that("sequences that could pass for a text are tips too", {
  bases <- chartr("b", "t", copies(c(1, 1, 2, 2)))
  expect_true("B" %in% stemma(bases)$edges$parent)
  expect_false(any(stemma(phangorn::phyDat(bases))$edges$parent %in% rownames(bases)))
})

test_that("neighbour joining names the witnesses that share no locus", {
  apart <- distances(rbind(A = c("a", NA), B = c(NA, "b"), C = c("a", "c")))
  expect_error(phangorn::NJ(apart), "'A', 'B'.*drop_fragments", class = "mdltable_input_error")
})

test_that("a network carries contamination, and is priced as its stemma is", {
  truth <- simulate_tradition(12, 300, lost = 0.5, contamination = 0.4, seed = 3)
  priced <- score(truth$variants, truth$edges)
  network <- as.evonet(priced)
  above <- network$edge[match(seq_along(network$tip.label), network$edge[, 2]), 1]
  mixed <- network$tip.label %in% priced$edges$child[priced$edges$kind == "contamination"]
  expect_true(any(mixed))
  expect_identical(above %in% network$reticulation[, 2] & mixed, mixed)
  expect_gt(min(network$reticulation), length(network$tip.label))
  expect_s3_class(phangorn::as.networx(network), "networx")
  expect_equal(score(truth$variants, network)$bits, priced$bits)
  back <- ape::read.evonet(text = ape::write.evonet(network))
  expect_true(all.equal(ape::as.phylo(back), ape::as.phylo(network), use.edge.length = FALSE))
  crossings <- function(net) {
    below <- lapply(ape::prop.part(net), function(tips) toString(sort(net$tip.label[tips])))
    ends <- matrix(below[net$reticulation - length(net$tip.label)], ncol = 2)
    sort(paste(ends[, 1], "to", ends[, 2]))
  }
  expect_identical(crossings(back), crossings(network))
  expect_usable(priced, truth$variants)
})

test_that("a tree from phangorn is priced, and a shuffled one costs more", {
  variants <- simulate_tradition(10, 400, damage = 0, seed = 1)$variants
  joined <- phangorn::NJ(distances(variants))
  shuffled <- joined
  shuffled$tip.label <- joined$tip.label[c(4:10, 1:3)]
  expect_lt(score(variants, joined)$bits, score(variants, edges = shuffled)$bits)
})

test_that("a wholly lost witness is still a tip", {
  states <- rbind(copies(1:2), lost = "?")
  found <- stemma(phangorn::phyDat(states, "USER", c("a", "b")), method = "mst")
  expect_identical(found$unattached, "lost")
  expect_setequal(as.phylo(found)$tip.label, rownames(states))
  expect_setequal(names(phangorn::as.phyDat(found)), rownames(states))
})
