#' Draw a result
#'
#' A stemma is drawn as editors draw it: the root on top, generations in rows, lost nodes grey,
#' contamination dashed, and support beside the edges. For ape's drawings, plot [as.phylo()] of the
#' stemma. A clustering is drawn as a map or, if its rows have no places, as each row's distance
#' from its manifold. Outliers are crosses.
#'
#' Python has further pictures: `kind` may be `"matrix"` or `"lacunae"` for a stemma, and
#' `"profiles"`, `"spread"` or `"bits"` for a clustering (the last two need `cells`). With `path`,
#' Python draws in that file. Without it, Python's picture goes on the current device as an image.
#'
#' @param x A result.
#' @param path An SVG, PDF or PNG file to draw in, in place of the current device.
#' @param cex The size of labels or points. By default they are made to fit.
#' @param ... Titles and limits, such as `main` and `xlim`, or options of Python's `plot`.
#' @return `x`, invisibly.
#' @examplesIf mdltable_available()
#' plot(stemma(simulate_tradition(12, 200)$variants), main = "Twelve witnesses")
#' plot(cluster_cells(simulate_climate(step = 4), eps = 0.01))
#' @export
plot.mdl_result <- function(x, path = NULL, cex = NULL, ...) {
  options <- names(list(...)) %||% character(...length())
  titles_only <- all(grepl("^((cex|col|font)[.])?(main|sub|[xy]?lab|[xy]lim)$", options))
  draw <- switch(x$kind, stemma = draw_stemma, clustering = draw_clustering)
  if (!is.null(path)) {
    draw_file(x, path, ...)
  } else if (titles_only && !is.null(draw)) {
    draw(x, cex, ...)
  } else {
    draw_image(x, ...)
  }
  invisible(x)
}

draw_file <- function(x, path, ...) {
  forward("plot", c(list(x, path), lapply(list(...), by_position)), "nothing")
}

draw_image <- function(x, ...) {
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path))
  draw_file(x, path, ...)
  image <- png::readPNG(path, native = TRUE)
  old <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(old), add = TRUE)
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), asp = 1, xaxs = "i", yaxs = "i")
  graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
}

draw_clustering <- function(x, cex, xlab = NULL, ylab = NULL, ...) {
  rows <- x$assignments
  palette <- grDevices::rgb(mdl_call("cluster_colours", x))
  colour <- palette[match(rows$cluster, x$clusters$cluster, nomatch = length(palette))]
  if (is.null(x$places)) {
    spread <- (seq_len(nrow(rows)) / nrow(rows) - 0.5) * 0.6
    at <- list(x = rows$cluster + spread, y = rows$distance)
    names <- c("Cluster", "Distance from the manifold")
  } else {
    at <- list(x = x$places$lon, y = x$places$lat)
    names <- c("Longitude", "Latitude")
  }
  graphics::plot(at,
    type = "n", asp = if (is.null(x$places)) NA else 1, xaxt = "n", las = 1,
    xlab = xlab %||% names[1], ylab = ylab %||% names[2], ...
  )
  graphics::axis(1, if (is.null(x$places)) sort(unique(rows$cluster)))
  step <- if (!is.null(x$places) && is.null(cex)) vapply(at, grid_step, 0)
  if (is.null(step) || anyNA(step)) {
    graphics::points(at, col = colour, pch = 16, cex = cex %||% 0.6)
  } else {
    half <- step / 2
    graphics::rect(at$x - half[1], at$y - half[2], at$x + half[1], at$y + half[2],
      col = colour, border = colour, lwd = 0.3
    )
  }
  graphics::points(at$x[rows$outlier], at$y[rows$outlier], pch = 4, cex = cex %||% 0.4)
}

# The spacing of a grid's lines, or NA for scattered places.
grid_step <- function(degrees) {
  lines <- sort(unique(degrees))
  if (length(lines) > 1 && length(lines) < length(degrees) / 2) stats::median(diff(lines)) else NA
}

draw_stemma <- function(x, cex, ...) {
  old <- graphics::par(mar = c(1, 1, 3, 1), xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  labels <- node_labels(x$nodes)
  # Labels are measured in inches. They lie, unless standing lets them be much larger.
  long <- graphics::strwidth(labels, "inches", cex = 1) + 0.08
  tall <- rep(1.4 * graphics::strheight("M", "inches", cex = 1), length(long))
  at <- fit_labels(x, long, tall)
  upright <- if (at$cex[1] < 0.5) fit_labels(x, tall, long)
  stands <- !is.null(upright) && upright$cex[1] > at$cex[1]
  if (stands) at <- upright
  cex <- cex %||% at$cex[1]
  graphics::plot.window(c(0, max(at$x + at$width / 2)), range(at$y) + c(-0.3, 0.3))
  box <- list(x = graphics::xinch(at$width), y = graphics::yinch(at$height))
  half <- lapply(box, `*`, cex / 2)
  draw_edges(x$edges, at, half$y, cex)
  graphics::rect(at$x - half$x, at$y - half$y, at$x + half$x, at$y + half$y,
    col = "white", border = NA
  )
  colour <- ifelse(x$nodes$lost, "grey50", "black")
  graphics::text(at$x, at$y, labels, cex = cex, col = colour, srt = 90 * stands)
  graphics::title(...)
}

# pdf() and postscript() have Greek letters only through plotmath.
node_labels <- function(nodes) {
  greek <- c(
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda",
    "mu", "nu", "xi", "omicron", "pi", "rho", "sigma1", "sigma", "tau", "upsilon", "phi", "chi",
    "psi", "omega"
  )
  letter <- greek[match(substr(nodes$name, 1, 1), intToUtf8(0x3b1:0x3c9, multiple = TRUE))]
  as.expression(unname(Map(function(name, letter) {
    if (is.na(letter)) name else call("paste", as.name(letter), substring(name, 2))
  }, nodes$name, replace(letter, !nodes$lost, NA))))
}

# The nodes' places for labels of these sizes, and the `cex` at which they fit the plot.
fit_labels <- function(stemma, width, height) {
  at <- mdl_call("place_nodes", stemma, I(width))
  room <- 0.92 * graphics::par("pin") / c(max(at$x + width / 2), max(at$generation) + 0.6)
  cex <- min(1, room[1], 0.6 * room[2] / height)
  data.frame(name = at$name, x = at$x, y = -at$generation, width, height, cex)
}

draw_edges <- function(edges, at, clearance, cex) {
  from <- data.frame(x = at$x, y = at$y - clearance)[match(edges$parent, at$name), ]
  to <- data.frame(x = at$x, y = at$y + clearance)[match(edges$child, at$name), ]
  mixed <- edges$kind == "contamination"
  graphics::segments(from$x, from$y, to$x, to$y,
    lty = ifelse(mixed, "dashed", "solid"), col = ifelse(mixed, "firebrick", "grey20"),
    lwd = max(cex, 0.4)
  )
  along <- ifelse(mixed, 0.5, 1)
  if (!nrow(edges)) {
    return()
  }
  graphics::text(from$x + along * (to$x - from$x), from$y + along * (to$y - from$y),
    ifelse(is.na(edges$support), "", round(100 * edges$support)),
    cex = 0.55 * cex, col = ifelse(mixed, "firebrick", "steelblue4"), adj = c(-0.1, -0.1)
  )
}
