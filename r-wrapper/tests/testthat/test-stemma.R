test_that("R and Python give identical edges and bits on Heinrichi", {
  path <- data_file("traditions", "heinrichi_aligned.tsv")
  for (method in c("mdl", "mst")) {
    found <- stemma(read_heinrichi(), method = method, seed = 0)
    expected <- in_python(
      sprintf("variants = mdl.read_variants(%s, encoding='cp1252')", deparse(path)),
      sprintf("found = variants.mdl.stemma('%s')", method),
      "answer = {'bits': found.bits, 'edges': found.edges.to_dict('list')}"
    )
    expect_identical(found$bits, expected$bits)
    expect_identical(as.list(found$edges[1:5]), expected$edges[1:5])
  }
})

test_that("set.seed() holds, and a seed of one's own leaves R's generator alone", {
  run <- function(seed) {
    withr::with_seed(seed, stemma(simulate_tradition(6, 60)$variants, "mst"))[c("edges", "options")]
  }
  expect_identical(run(1), run(1))
  expect_false(run(1)$options$seed == run(2)$options$seed)
  expect_false(identical(run(1)$edges, run(2)$edges))
  withr::local_seed(1)
  before <- .Random.seed
  stemma(copies(1:2), "mst", seed = 3)
  expect_identical(.Random.seed, before)
})

test_that("the editor's knowledge passes as R writes it", {
  variants <- simulate_tradition(8, 200, seed = 2)$variants
  found <- stemma(variants, families = c("W1", "W2"), exemplars = c(W4 = "W3"), outgroup = "W8")
  expect_identical(found$edges$parent[match("W4", found$edges$child)], "W3")
  expect_true(ape::is.monophyletic(as.phylo(found), c("W1", "W2")))
  expect_true(found$rooted)
  found <- stemma(copies(1:3), original = c("1" = "a", "2" = "a"), ancestors = FALSE)
  expect_false(any(found$edges$parent %in% LETTERS))
  expect_identical(archetype(found)$reading[1:2], c("a", "a"))
  expect_setequal(evidence(found)$locus[evidence(found)$node == "D"], c("7", "8", "9"))
  expect_identical(nrow(shifts(found)), 0L)
})

test_that("hypotheses are compared under their names", {
  variants <- copies(c(1, 1, 2, 2, 3, 3))
  found <- stemma(variants)
  wrong <- ape::read.tree(text = "((D,F),(E,G),(A,(B,C)));")
  verdict <- compare(variants, list(found = found, wrong = wrong))
  expect_equal(verdict["wrong", "bits"], score(variants, wrong)$bits)
  expect_identical(verdict["found", "difference"], 0)
  expect_error(compare(variants, wrong), "list of stemmata", class = "mdltable_input_error")
})

test_that("texts and changes give the readings behind the edges", {
  found <- stemma(copies(1:2), method = "mst", root = "A")
  expect_identical(unname(as.matrix(texts(found)[1:60])), unname(copies(1:2)))
  expect_identical(changes(found)$locus, as.character(1:6))
  expect_identical(changes(found)$child, rep(c("B", "C"), each = 3))
})

test_that("code lengths are a named matrix, with the copy in the row", {
  variants <- simulate_tradition(5, 100, seed = 0)$variants
  expected <- in_python(
    "variants = mdl.simulate.tradition(5, 100).variants",
    "answer = variants.mdl.code_lengths().to_numpy()"
  )
  expect_identical(code_lengths(variants), `dimnames<-`(expected, rep(list(rownames(variants)), 2)))
})

test_that("further options pass through", {
  variants <- as_variants(copies(1:2))
  expect_identical(c(distances(variants, columns = "1")), c(1, 1, 0))
  expect_identical(distances(variants, columns = c("1", "4")), distances(variants[c(1, 4)]))
})

test_that("dates and weights pass as R writes them", {
  variants <- simulate_tradition(8, 200, seed = 2)$variants
  sigla <- rownames(variants)
  dates <- stats::setNames(list(1100, c(1200, 1250)), sigla[1:2])
  found <- stemma(variants, dates = dates, weights = rep(1:2, 100), seed = 0)
  expected <- in_python(
    "variants = mdl.simulate.tradition(8, 200, seed=2).variants",
    "dates = dict(zip(variants.index, [1100, (1200, 1250)]))",
    "answer = variants.mdl.stemma(dates=dates, weights=[1, 2] * 100).bits"
  )
  expect_identical(found$bits, expected)
  one <- stemma(variants, weights = stats::setNames(3, names(variants)[2]))
  expect_equal(one$options$weights[1:3], c(1, 3, 1))
})
