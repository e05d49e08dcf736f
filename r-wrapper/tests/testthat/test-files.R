test_that("collations, stemmata and distances go to files", {
  file <- function(name) file.path(folder, name)
  folder <- withr::local_tempdir()
  written <- write_variants(awkward(), file("variants.csv"))
  expect_identical(read_variants(written), as_variants(awkward()))
  found <- stemma(awkward(), method = "mst")
  expect_equal(sign_similarity(read_stemma(write_stemma(found, file("stemma.nwk"))), found), 1)
  written <- write_distances(distances(copies(1:2)), file("distances.csv"))
  expect_equal(as.matrix(read.csv(written, row.names = 1)), as.matrix(distances(copies(1:2))))
})

test_that("cleaning chains, and Python's log arrives as warnings", {
  variants <- rbind(A = c("In", "th\u00e9", "word."), B = c("in", "the", "word"), C = NA)
  expect_warning(whole <- drop_fragments(variants), "C", class = "mdltable_warning")
  expect_equal(c(distances(whole)), 1)
  expect_equal(c(distances(fold_diacritics(fold_punctuation(fold_case(whole))))), 0)
  expect_equal(coverage(mark_lacuna(whole, "B", 2)), c(A = 1, B = 1 / 3))
})
