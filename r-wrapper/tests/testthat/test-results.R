found <- stemma(awkward(), method = "mst", root = "01", bootstrap = 2)
fit <- cluster_cells(iris, "kmeans", n_clusters = 3)

test_that("a result is plain data, which prints", {
  expect_identical(class(found$edges), "data.frame")
  expect_identical(found$nodes["01", "name"], "01")
  expect_equal(sum(found$ledger$bits), found$bits)
  expect_output(print(found), "4 witnesses.*\\$edges")
  expect_output(print(summary(found)), found$ledger$part[1], fixed = TRUE)
})

test_that("a saved result prints, plots and converts where there is no Python", {
  paths <- file.path(withr::local_tempdir(), c("stemma", "fit", "stemma.rds"))
  save_result(found, paths[1])
  save_result(fit, paths[2])
  saveRDS(found, paths[3])
  use <- function(paths) {
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    fit <- mdltable::load_result(paths[2])
    plot(fit)
    converted <- lapply(list(mdltable::load_result(paths[1]), readRDS(paths[3])), function(x) {
      ggplot2::autoplot(x)
      list(
        utils::capture.output(print(x)), mdltable::tidy(x), ape::as.phylo(x), ape::as.evonet(x),
        mdltable::alternatives(x), phangorn::as.phyDat(x)
      )
    })
    list(converted = converted, rows = mdltable::augment(fit), python = reticulate::py_available())
  }
  environment(use) <- globalenv()
  later <- in_new_session(use, paths, env = c(RETICULATE_PYTHON = tempfile()))
  expect_false(later$python)
  expect_identical(later$converted[[1]], later$converted[[2]])
  expect_identical(later$converted[[1]][[3]], as.phylo(found))
  expect_identical(as_variants(later$converted[[1]][[6]]), as_variants(found))
  expect_identical(later$rows, augment(fit))
  expect_identical(texts(load_result(paths[1])), texts(readRDS(paths[3])))
})

test_that("a saved folder opens with arrow alone, and damage to it is noticed", {
  folder <- withr::local_tempfile()
  for (name in c("edges.arrow", "ledger.arrow")) {
    save_result(found, folder)
    path <- file.path(folder, name)
    table <- as.data.frame(arrow::read_feather(path, mmap = FALSE))
    expect_equal(table, found[[sub(".arrow", "", name)]])
    bytes <- readBin(path, "raw", file.size(path))
    at <- grepRaw(writeBin(table$bits[1], raw()), bytes, fixed = TRUE)
    writeBin(replace(bytes, at, xor(bytes[at], as.raw(1))), path)
    expect_error(load_result(folder), name, class = "mdltable_input_error")
    unlink(folder, recursive = TRUE)
  }
})

test_that("results that release 0.1.0 kept with saveRDS still work", {
  old <- readRDS(test_path("results-0.1.0.rds"))
  expect_setequal(as.phylo(old$stemma)$tip.label, LETTERS[1:3])
  expect_identical(changes(old$stemma)$child, c("B", "C", "C"))
  again <- predict(old$fit, iris[1:20, ])
  expect_identical(as.integer(again$cluster), old$fit$assignments$cluster + 1L)
  for (result in old) expect_s3_class(ggplot2::autoplot(result), "ggplot")
})

test_that("tidy, glance and augment give tibbles", {
  expect_identical(tidy(found)$child, found$edges$child)
  expect_identical(tidy(fit, "ledger")$bits, fit$ledger$bits)
  expect_error(tidy(fit, "edges"), "\"clusters\"", class = "mdltable_input_error")
  expect_identical(unlist(glance(found)[c(2, 3, 6)]), c(witnesses = 4L, lost = 0L, rooted = 1L))
  expect_identical(glance(fit)$clusters, 3L)
  chain <- stemma(copies(1:2), "mst", root = "A")
  known <- augment(chain, data.frame(witness = c("C", "Z", "A"), date = 1:3))
  expect_identical(known$.exemplar, c("B", NA, NA))
  expect_identical(known$.coverage, c(1, NA, 1))
  expect_identical(augment(fit, iris)$.cluster, fit$assignments$cluster)
  expect_identical(augment(fit, newdata = iris[3:1, ])$.cluster, fit$assignments$cluster[3:1])
  expect_error(augment(fit, iris[1:3, ]), "newdata", class = "mdltable_input_error")
})
