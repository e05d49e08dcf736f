test_that("R and Python give identical edges and bits on Heinrichi", {
  path <- data_file("traditions", "heinrichi_aligned.tsv")
  for (method in c("mdl", "mst")) {
    found <- stemma(read_variants(path), method = method)
    expected <- in_python(
      sprintf("found = mdl.read_variants(%s).mdl.stemma('%s')", deparse(path), method),
      "answer = {'bits': found.bits, 'edges': found.edges.to_dict('list')}"
    )
    expect_identical(found$bits, expected$bits)
    expect_identical(as.list(found$edges[1:5]), expected$edges[1:5])
  }
})

test_that("a result is plain data, which prints and survives saveRDS", {
  found <- stemma(awkward(), method = "mst", root = "01")
  expect_identical(class(found$edges), "data.frame")
  expect_identical(found$nodes["01", "name"], "01")
  expect_equal(sum(found$ledger$bits), found$bits)
  expect_output(print(found), "4 witnesses.*\\$edges")
  expect_output(print(summary(found)), found$ledger$part[1], fixed = TRUE)
  path <- withr::local_tempfile()
  saveRDS(found, path)
  later <- in_new_session(function(path) mdltable::texts(readRDS(path)), path)
  expect_identical(later, texts(found))
})

test_that("a saved result opens with arrow alone, and loads again", {
  found <- stemma(awkward(), method = "mst")
  folder <- withr::local_tempfile()
  save_result(found, folder)
  edges <- in_new_session(function(path) {
    as.data.frame(arrow::read_feather(path, mmap = FALSE))
  }, file.path(folder, "edges.arrow"))
  expect_equal(edges, found$edges)
  expect_identical(load_result(folder)$nodes, found$nodes)
})

test_that("texts and changes give the readings behind the edges", {
  found <- stemma(copies(1:2), method = "mst", root = "A")
  expect_identical(unname(as.matrix(texts(found)[1:60])), unname(copies(1:2)))
  expect_identical(changes(found)$locus, as.character(1:6))
  expect_identical(changes(found)$child, rep(c("B", "C"), each = 3))
})

test_that("code lengths are a named matrix, with the copy in the row", {
  variants <- simulate_tradition(5, 100)$variants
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
  found <- stemma(variants, dates = dates, weights = rep(1:2, 100))
  expected <- in_python(
    "variants = mdl.simulate.tradition(8, 200, seed=2).variants",
    "dates = dict(zip(variants.index, [1100, (1200, 1250)]))",
    "answer = variants.mdl.stemma(dates=dates, weights=[1, 2] * 100).bits"
  )
  expect_identical(found$bits, expected)
  one <- stemma(variants, weights = stats::setNames(3, names(variants)[2]))
  expect_equal(one$options$weights[1:3], c(1, 3, 1))
})
