test_that("awkward text and sigla cross to Python and back", {
  back <- as_variants(awkward())
  expect_identical(readings(back), readings(awkward()))
  expect_identical(rownames(back), rownames(awkward()))
  expect_identical(lapply(back$mask[1:2], c), list("blank", c("word", "blank")))
  expect_identical(as_variants(back), back)
})

test_that("a matrix, a data frame and an Arrow table are the same collation", {
  expected <- as_variants(awkward())
  expect_identical(as_variants(as.matrix(awkward())), expected)
  listed <- data.frame(witness = rownames(awkward()), awkward(), row.names = NULL)
  expect_identical(as_variants(listed), expected)
  expect_identical(as_variants(arrow::as_arrow_table(listed)), expected)
})

test_that("row names that went through a CSV file are still the sigla", {
  path <- withr::local_tempfile()
  write.csv(copies(1:2), path)
  expect_identical(distances(read.csv(path)), distances(copies(1:2)))
})

test_that("the ambiguous bases of a DNAbin are lacunae", {
  bases <- ape::as.DNAbin(rbind(A = c("a", "c", "n"), B = c("a", "g", "t")))
  expect_identical(c(distances(bases)), 0.5)
})

test_that("whole numbers are readings as they print", {
  numbers <- data.frame(a = c(1L, NA, 2L), b = c(0, 1, NA), c = c("x", "y", "x"))
  rownames(numbers) <- LETTERS[1:3]
  expected <- list(a = c("1", NA, "2"), b = c("0", "1", NA), c = c("x", "y", "x"))
  expect_identical(readings(as_variants(numbers)), expected)
  expect_identical(readings(as_variants(as.matrix(numbers[1:2]))), expected[1:2])
})

test_that("a mask hides values, by name or by flag", {
  variants <- data.frame(a = c("x", "y"), b = c("x", "x"), row.names = c("A", "B"))
  variants$mask <- list(character(), "a")
  expect_identical(coverage(variants), c(A = 1, B = 0.5))
  variants$mask <- list(c(FALSE, TRUE), c(FALSE, FALSE))
  expect_identical(coverage(variants), c(A = 0.5, B = 1))
  variants$mask <- list(NULL, character())
  expect_identical(coverage(variants), c(A = 1, B = 1))
})

test_that("text in the wrong encoding is refused with its cause", {
  variants <- rbind(A = c("caf\xe9", "x"), B = c("cafe", "x"))
  expect_error(distances(variants), "encoding", class = "mdltable_input_error")
})

test_that("a table that R's arrow wrote is valid input", {
  path <- withr::local_tempfile(fileext = ".feather")
  arrow::write_feather(data.frame(witness = rownames(awkward()), as_variants(awkward())), path)
  expect_identical(readings(read_variants(path)), readings(awkward()))
  expect_identical(rownames(read_variants(path)), rownames(awkward()))
})
