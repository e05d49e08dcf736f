found <- stemma(copies(c(1, 1, 2, 2, 4)), method = "mst", root = "A")

# The text of an uncompressed PDF of the plot.
drawn <- function(...) {
  path <- withr::local_tempfile()
  withr::with_pdf(path, plot(...), compress = FALSE, useKerning = FALSE)
  stats::na.omit(iconv(readLines(path, warn = FALSE), "ASCII", "UTF-8"))
}

test_that("a stemma is drawn on the device with its sigla and title as text", {
  page <- drawn(found, main = "Six")
  for (text in c(LETTERS[1:6], "Six")) {
    expect_match(page, paste0("(", text, ") Tj"), fixed = TRUE, all = FALSE)
  }
})

test_that("a stemma shows its doubt", {
  doubtful <- stemma(simulate_tradition(10, 60, seed = 4)$variants, "mst", bootstrap = 9, seed = 0)
  picture <- ggplot2::autoplot(doubtful)
  lines <- ggplot2::layer_data(picture, 2)
  weak <- doubtful$edges$support < 0.9
  expect_true(any(weak) && !all(weak))
  expect_identical(length(unique(lines$group[lines$colour == "#1a1a1a"])), sum(!weak))
  labels <- ggplot2::layer_data(picture, 4)$label
  expect_equal(sort(as.numeric(labels[-(1:10)])), sort(round(100 * doubtful$edges$support[weak])))
  expect_match(picture$labels$caption, "Unrooted")
})

test_that("a rooted stemma has its generations in rows", {
  picture <- ggplot2::autoplot(found)
  names <- ggplot2::layer_data(picture, 4)
  expect_equal(rank(-names$y[order(names$label)], ties.method = "min"), c(1, 2, 2, 4, 4, 6))
  expect_null(picture$labels$caption)
  expect_false(anyNA(ggplot2::layer_data(picture, 2)$colour))
})

test_that("a lone witness is drawn", {
  expect_match(drawn(stemma(copies(1)[1, , drop = FALSE])), "(A) Tj", fixed = TRUE, all = FALSE)
})

test_that("a siglum is drawn as text, whatever it holds", {
  variants <- `rownames<-`(copies(1:2), c('a"+b', "stop()", "x\\"))
  expect_match(drawn(stemma(variants, "mst")), '(a"+b) Tj', fixed = TRUE, all = FALSE)
})

test_that("lost nodes keep their Greek letters in a PDF", {
  variants <- copies(c(1, 1, 1, 1))[-1, ]
  expect_no_warning(page <- drawn(stemma(variants, method = "ncd")))
  expect_match(page, "/BaseFont /Symbol", all = FALSE)
})

test_that("a clustering is drawn as a map only if it has places", {
  cells <- simulate_climate(step = 8)
  expect_match(drawn(cluster_cells(cells, "kmeans", n_clusters = 3)), "Latitude", all = FALSE)
  expect_match(drawn(cluster_cells(iris, "kmeans", n_clusters = 3)), "Cluster", all = FALSE)
})

test_that("Python's pictures go to a file, or to the device as an image", {
  path <- withr::local_tempfile(fileext = ".svg")
  plot(found, path)
  expect_match(readLines(path), "<svg", all = FALSE)
  expect_match(drawn(found, kind = "matrix"), "/Subtype /Image", all = FALSE)
})
