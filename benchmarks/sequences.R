# Trees of simulated DNA and of Laurasiatherian: stemma() beside phangorn's searches.
# Usage: Rscript benchmarks/sequences.R [stemma] [pratchet] [pml_bb]    (by default, all three)
# Times are CPU seconds of all threads, from a phyDat to a phylo.
library(mdltable)
suppressMessages(library(phangorn))

searches <- list(
  stemma = function(data, model) {
    found <- stemma(data)
    stopifnot("a tip is an ancestor" = !any(found$edges$parent %in% names(data)))
    as.phylo(found)
  },
  pratchet = function(data, model) pratchet(data, trace = 0),
  # Given the true model. Its default, the stochastic search, takes minutes for each alignment.
  pml_bb = function(data, model) {
    model <- c(JC = "JC", GTR = "GTR+G(4)")[[model]]
    pml_bb(data, model, rearrangement = "NNI", control = pml.control(trace = 0))$tree
  }
)

# Under GTR, sites fall into four equal classes with the rates of a discrete gamma of shape 0.5.
evolve <- function(tree, model) {
  if (model == "JC") {
    return(simSeq(tree, 1000))
  }
  classes <- lapply(discrete.gamma(0.5, 4), function(rate) {
    exchanges <- c(1, 4, 0.7, 1.2, 5, 1)
    as.character(simSeq(tree, 250, Q = exchanges, bf = c(0.3, 0.2, 0.2, 0.3), rate = rate))
  })
  phyDat(do.call(cbind, classes)[, sample(1000)])
}

simulate <- function(seed, tips, model, branch) {
  set.seed(seed)
  truth <- rtree(tips, rooted = FALSE, br = function(n) rexp(n, 1 / branch))
  list(truth = truth, data = evolve(truth, model), model = model)
}

measure <- function(set, search) {
  set.seed(1)
  time <- system.time(tree <- search(set$data, set$model))
  c(
    rf = if (is.null(set$truth)) NA else suppressMessages(RF.dist(unroot(tree), set$truth)),
    # Sankoff's algorithm scores polytomies as they are.
    parsimony = parsimony(tree, set$data, method = "sankoff"),
    seconds = time[["user.self"]] + time[["sys.self"]]
  )
}

design <- expand.grid(
  replicate = 1:2, branch = c(0.02, 0.1), model = c("JC", "GTR"), tips = c(20, 40, 60),
  stringsAsFactors = FALSE
)
sets <- Map(simulate, seq_len(nrow(design)), design$tips, design$model, design$branch)
data(Laurasiatherian)

chosen <- commandArgs(trailingOnly = TRUE)
for (name in if (length(chosen)) chosen else names(searches)) {
  measure(sets[[1]], searches[[name]]) # loads Python and its kernels
  found <- t(vapply(sets, measure, numeric(3), searches[[name]]))
  real <- measure(list(data = Laurasiatherian, model = "GTR"), searches[[name]])
  cat(sprintf(
    "%s: mean RF %.2f (JC %.2f, GTR %.2f), %.2f s a set; Laurasiatherian %d steps in %.1f s\n",
    name, mean(found[, "rf"]), mean(found[design$model == "JC", "rf"]),
    mean(found[design$model == "GTR", "rf"]), mean(found[, "seconds"]),
    as.integer(real[["parsimony"]]), real[["seconds"]]
  ))
}
