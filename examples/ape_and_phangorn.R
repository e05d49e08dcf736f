# From a collation to ape and phangorn, and a tree from phangorn priced in the same bits.
library(mdltable)

# With a file of your own: variants <- read_variants("collation.csv")
variants <- simulate_tradition(n_witnesses = 16, n_loci = 800, seed = 1)$variants

set.seed(1)
found <- stemma(variants)
tree <- as.phylo(found)
phangorn::plotBS(tree, type = if (found$rooted) "phylogram" else "unrooted", digits = 2)
print(ape::consensus(alternatives(found), p = 0.5))

alignment <- phangorn::as.phyDat(variants)
rival <- phangorn::pratchet(alignment, minit = 10, trace = 0)

print(data.frame(
  steps = phangorn::parsimony(c(tree, rival), alignment, method = "sankoff"),
  bits = c(found$bits, score(variants, rival)$bits),
  row.names = c("stemma", "pratchet")
))
print(sign_similarity(found, rival))
