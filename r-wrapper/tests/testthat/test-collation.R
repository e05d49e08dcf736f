variants <- simulate_tradition(9, 120, seed = 5)$variants
names(variants)[1:120] <- paste0("v", 1:120)
variants <- as_variants(variants[1:120])
cells <- as.matrix(variants[1:120])
about <- data.frame(witness = rownames(variants), year = 1101:1109, town = month.name[1:9])

saved <- function(table, env = parent.frame()) {
  path <- withr::local_tempfile(fileext = ".csv", .local_envir = env)
  readr::write_csv(table, path, na = "")
  path
}
read <- function(path) readr::read_csv(path, show_col_types = FALSE, progress = FALSE)
as_rows <- function(cells) tibble::as_tibble(cells, rownames = "witness")
as_columns <- function(cells) tibble::as_tibble(t(cells), rownames = "locus")
expect_same <- function(table, expected = variants) {
  expect_identical(as_variants(table), as_variants(expected))
}
expect_refused <- function(call, remedy) {
  expect_error(call, remedy, fixed = TRUE, class = "mdltable_input_error")
}

test_that("a tibble, a join and a transposed table keep the sigla", {
  expect_true(anyNA(cells) && "" %in% cells)
  expect_same(tibble::as_tibble(variants))
  expect_same(dplyr::left_join(about[1], tibble::as_tibble(variants), "witness"))
  expect_same(t(variants))
  expect_same(as.data.frame(t(variants)))
  expect_same(t(cells))
  expect_same(as_columns(cells))
  expect_same(t(as_rows(cells)))
  expect_same(t(as_columns(cells)))
  for (turned in list(t(as_rows(cells)), t(as_columns(cells)))) {
    expect_same(as.data.frame(turned))
    expect_same(tibble::as_tibble(as.data.frame(turned), rownames = "witness"))
  }
  alignment <- phangorn::as.phyDat(tibble::as_tibble(variants))
  expect_identical(alignment, phangorn::as.phyDat(variants))
  expect_identical(phangorn::as.phyDat(as_columns(cells)), alignment)
  bases <- tibble::tibble(cow = c("a", "c", NA), pig = c("a", "g", "t"))
  expect_named(suppressWarnings(phangorn::as.phyDat(bases)), c("cow", "pig"))
})

test_that("a table that has lost its sigla is refused", {
  expect_refused(stemma(dplyr::left_join(variants, variants[1, 1:2], "v1")), "rownames_to_column")
  expect_refused(stemma(tibble::as_tibble(cells)), "rownames_to_column")
})

test_that("what readr reads is what read_variants() reads", {
  marked <- replace(cells, is.na(cells), "#LACUNA#")
  marked[marked == ""] <- "om."
  for (table in list(as_rows(marked), as_columns(marked))) {
    path <- saved(table)
    expect_same(read(path), read_variants(path))
    expect_same(utils::read.csv(path), read_variants(path))
  }
  kept <- dplyr::filter(read(saved(as_rows(marked))), witness != "W2")
  expect_same(dplyr::left_join(kept, about[1:2], "witness"), variants[-2, ])
})

test_that("empty cells that readr made NA are not taken for lacunae", {
  path <- saved(as_rows(cells))
  expect_refused(stemma(read(path)), "as_variants(empty = 'auto')")
  piped <- dplyr::left_join(dplyr::filter(read(path), witness != "W2"), about[1], "witness")
  expect_refused(stemma(piped), "read_variants()")
  expect_refused(stemma(t(read(saved(as_columns(cells)[-1])))), "read_variants()")
  expect_identical(as_variants(read(path), empty = "auto"), read_variants(path))
})

test_that("omissions that became NA are noticed where readr's mark is gone", {
  text <- matrix(paste0("word", 1:100), 8, 100, byrow = TRUE, list(LETTERS[1:8], NULL))
  omitted <- replace(text, row(text) < 5 & col(text) %% 20 == 10, NA)
  for (table in list(omitted, as.data.frame(omitted), as_rows(as.data.frame(omitted)))) {
    expect_refused(coverage(table), "as_variants(empty = 'auto')")
  }
  expect_identical(as_variants(omitted, empty = "auto")[["10"]], rep(c("", "word10"), each = 4))
  expect_equal(unname(coverage(as_variants(omitted, empty = "missing"))), rep(c(0.95, 1), each = 4))
  damaged <- replace(text, col(text) == 10 * row(text), NA)
  expect_equal(unname(coverage(damaged)), rep(0.99, 8))
})

test_that("notes from a join are neither loci nor witnesses", {
  expect_refused(stemma(dplyr::left_join(tibble::as_tibble(variants), about, "witness")), "'town'")
  expect_refused(stemma(dplyr::left_join(as_rows(cells), about, "witness")), "select()")
  dated <- dplyr::mutate(tibble::as_tibble(variants), year1 = about$year)
  expect_refused(stemma(dated), "'year1'")
  noted <- dplyr::mutate(as_columns(cells), theme = rep(month.name, 10))
  expect_refused(stemma(noted), "'theme'")
  joined <- dplyr::left_join(as_rows(cells), about, "witness")
  expect_identical(distances(joined, columns = "v*"), distances(variants))
})

test_that("a filled gap counts, unless the user's own mask hides it", {
  gap <- which(is.na(cells), arr.ind = TRUE)[1, , drop = FALSE]
  variants[gap[1], gap[2]] <- cells[gap] <- "filled"
  expect_same(variants, cells)
  expect_same(dplyr::arrange(tibble::as_tibble(variants), witness), cells)
  variants$mask[[gap[1]]] <- names(variants)[gap[2]]
  expect_same(variants, replace(cells, gap, NA))
})
