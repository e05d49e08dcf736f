#' Simulate data whose structure is known
#'
#' `simulate_tradition()` copies a text, then loses and damages some of the copies.
#' `simulate_manifolds()` scatters rows about linear manifolds. `simulate_climate()` gives the
#' monthly climate of an imaginary continent.
#'
#' @param ... Options of Python's `simulate.tradition` (`n_witnesses`, `n_loci`, `lost`, `damage`,
#'   `contamination`), `simulate.manifolds` (`sizes`, `dimensions`, `n_columns`, `missing`) or
#'   `simulate.climate` (`step`, `missing`).
#' @inheritParams stemma
#' @return `simulate_tradition()` returns a list: the surviving `variants`, and the true `edges`,
#'   `texts` and `root`. The others return cells, with the true `label` or `zone` of each.
#' @examplesIf mdltable_available()
#' simulate_tradition(n_witnesses = 5, n_loci = 100)$edges
#' head(simulate_manifolds(sizes = 50, dimensions = 1:2, n_columns = 4))
#' @export
simulate_tradition <- function(..., seed = NULL) {
  mdl_call("simulate.tradition", ..., seed = chosen_seed(seed))
}

#' @rdname simulate_tradition
#' @export
simulate_manifolds <- function(..., seed = NULL) {
  mdl_call("simulate.manifolds", ..., seed = chosen_seed(seed))
}

#' @rdname simulate_tradition
#' @export
simulate_climate <- function(..., seed = NULL) {
  mdl_call("simulate.climate", ..., seed = chosen_seed(seed))
}
