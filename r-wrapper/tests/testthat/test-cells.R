cells <- simulate_climate(step = 6, missing = 0.05, seed = 0)
fit <- cluster_cells(cells, fields = c("t*", "p*"), eps = 0.01, seed = 0)

test_that("R and Python give the same clustering", {
  expected <- in_python(
    "cells = mdl.simulate.climate(step=6, missing=0.05)",
    "fit = cells.mdl.cluster(fields=['t*', 'p*'], eps=0.01)",
    "answer = {'bits': fit.bits, 'cluster': fit.assignments['cluster'].tolist()}"
  )
  expect_identical(fit$bits, expected$bits)
  expect_identical(as.character(fit$assignments$cluster), as.character(expected$cluster))
  expect_identical(fit$clusters$cluster[fit$assignments$cluster], fit$assignments$cluster)
  expect_identical(fit$assignments[c("lat", "lon")], cells[c("lat", "lon")])
  expect_length(fit$columns, 24)
})

test_that("rows keep their names, which are never taken for data", {
  stations <- read_cells(data_file("climate", "stations_climat_2019.csv"))[1:200, ]
  expect_match(rownames(stations)[1], "^0")
  found <- cluster_cells(stations, "kmeans", columns = "t*", n_clusters = 2)
  expect_identical(rownames(found$assignments), rownames(stations))
  some <- iris[c(5, 60:90), ]
  expect_identical(rownames(cluster_cells(some, eps = 0.01)$assignments), rownames(some))
})

test_that("a matrix is clustered, and its gaps filled", {
  values <- unname(as.matrix(iris[1:4]))
  values[1, 2] <- NA
  found <- cluster_cells(values, eps = 0.01)
  filled <- impute(found, values)
  expect_identical(filled[-151], values[-151])
  expect_equal(filled[1, 2], iris[1, 2], tolerance = 0.2)
})

test_that("predict and impute keep the rows and their order", {
  expect_identical(predict(fit), fit$assignments)
  expect_identical(predict(fit, cells[20:1, ])$cluster, fit$assignments$cluster[20:1])
  shuffled <- transform(cells[rev(setdiff(names(cells), "mask"))], zone = factor(zone))
  filled <- impute(fit, shuffled)
  expect_false(anyNA(filled))
  expect_identical(lapply(filled, class), lapply(shuffled, class))
  expect_identical(filled$t01[!is.na(cells$t01)], cells$t01[!is.na(cells$t01)])
  expect_length(unlist(impute(fit, cells)$mask), 0)
})

test_that("encode gives bytes that decode to within eps", {
  blob <- encode(fit, cells)
  expect_type(blob, "raw")
  back <- decode(blob)
  expect_identical(is.na(back[fit$columns]), is.na(cells[fit$columns]))
  expect_lte(max(abs(back$t01 - cells$t01), na.rm = TRUE), sqrt(3) * 0.01 * fit$ranges[["t01"]])
  expect_error(decode(utils::head(blob, -1)), class = "mdltable_input_error")
})

test_that("update takes in new rows", {
  more <- update(fit, simulate_climate(step = 10, seed = 1))
  expect_s3_class(more, "mdl_clustering")
  expect_gt(sum(more$clusters$size), sum(fit$clusters$size))
})

test_that("labels may be text, factors or named, for a price or a cross-table", {
  price <- function(labels) score(cells, labels, eps = 0.01)$bits
  expect_equal(price(factor(cells$zone)), price(cells$zone))
  expect_equal(price(stats::setNames(cells$zone, rownames(cells))), price(cells$zone))
  expected <- table(cluster = fit$assignments$cluster, label = cells$zone)
  expect_equal(crosstab(fit, factor(cells$zone)), expected)
})

test_that("coordinates lie along each row's manifold", {
  along <- coordinates(fit, cells)
  expect_identical(along$cluster, fit$assignments$cluster)
  first <- along$axis_0[along$cluster == fit$axes$cluster[1]]
  expect_equal(sd(first), fit$axes$spread[1], tolerance = 0.2)
})

test_that("a Parquet file from R is fitted on a sample and assigned whole", {
  source <- withr::local_tempfile(fileext = ".parquet")
  arrow::write_parquet(iris, source)
  found <- cluster_parquet(source, sample = 100, eps = 0.01)
  expect_lt(nrow(found$assignments), nrow(iris))
  out <- predict_parquet(found, source, withr::local_tempfile(fileext = ".parquet"))
  expected <- as.character(predict(found, iris)$cluster)
  expect_identical(as.character(arrow::read_parquet(out)$cluster), expected)
})

test_that("chances, quantiles, weights and merging are Python's", {
  gappy <- cells[which(is.na(cells$t01))[1:3], ]
  chances <- probabilities(fit, gappy)
  placed <- predict(fit, gappy)
  expect_equal(chances[cbind(1:3, placed$cluster)], placed$probability)
  expect_true(all(impute(fit, gappy, 0.05)$t01 < impute(fit, gappy, quantile = 0.95)$t01))
  expect_identical(describe(fit)$cluster, fit$clusters$cluster)
  expect_identical(levels(merge(fit, n_clusters = 2)$assignments$cluster), c("0", "1"))
  weights <- stats::setNames(rep(1:3, 50), 150:1)
  weighed <- function(table, by) cluster_cells(table, eps = 0.01, weights = by, seed = 0)$bits
  expect_identical(weighed(iris, weights), weighed(cbind(iris, w = unname(weights)), "w"))
  expect_false(weighed(iris, weights) == weighed(iris, NULL))
})

test_that("a wrong value is named with its row", {
  flowers <- cluster_cells(iris, eps = 0.01, seed = 0)
  spoilt <- transform(iris, Sepal.Width = replace(Sepal.Width, 7, 34))
  worst <- suspects(flowers, spoilt)[1, c("row", "column", "value")]
  expect_equal(as.list(worst), list(row = 7, column = "Sepal.Width", value = 34))
})

test_that("southern months move by six, and a tibble stays one", {
  places <- tibble::as_tibble(transform(cells[1:2, ], lat = c(-10, 10), t01 = 1, t07 = 2))
  moved <- align_seasons(places)
  expect_identical(moved$t01, c(2, 1))
  expect_identical(moved[c("lat", "zone")], places[c("lat", "zone")])
})

test_that("a gap that is filled in counts, whatever the mask said", {
  filled <- cells[which(is.na(cells$t01))[1], ]
  filled$t01 <- 12
  expect_identical(impute(fit, filled)$t01, 12)
})
