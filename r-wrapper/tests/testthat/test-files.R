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

test_that("transcriptions become a collation", {
  variants <- collate(c(A = "in the word was", B = "in a word was", C = "in a word is"))
  expect_identical(variants[["2"]], c("the", "a", "a"))
  texts <- tibble::tibble(siglum = c("A", "B"), text = c("in the word", "in a word"))
  expect_identical(collate(texts)["B", "2"], "a")
  expect_error(collate(texts[c(1, 2, 1), ]), "named 'A'", class = "mdltable_input_error")
})

test_that("an edition's dates and weights are ready for stemma()", {
  path <- withr::local_tempfile(lines = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><listWit>
    <witness xml:id="A"><origDate notAfter="1100"/></witness>
    <witness xml:id="B"><origDate notBefore="1200" notAfter="1250"/></witness></listWit><text><body>
    <app n="1" type="spelling"><rdg wit="#A">x</rdg><rdg wit="#B">y</rdg></app>
    <app n="2"><rdg wit="#A">v</rdg><rdg wit="#B">w</rdg></app></body></text></TEI>')
  dates <- read_dates(path)
  weights <- read_weights(path, c(spelling = 0.5))
  expect_equal(dates, list(A = c(NA, 1100), B = c(1200, 1250)))
  expect_equal(weights, c("1" = 0.5, "2" = 1))
  expect_equal(stemma(read_variants(path), dates = dates, weights = weights)$options$dates, dates)
})
