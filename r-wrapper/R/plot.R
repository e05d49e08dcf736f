#' Draw a result
#'
#' `ggplot2::autoplot()` gives the picture as a ggplot, and `plot()` draws that. Neither needs
#' Python.
#'
#' A stemma is laid out as in Python's pictures. Lost nodes are grey and contamination is dashed.
#' Weak edges are thin or dotted, and show their support in per cent. If it is `rooted`, the root is
#' on top and generations are in rows. Otherwise it has no top, and its likeliest roots are shaded.
#' For ape's drawings, plot [as.phylo()] of the stemma.
#'
#' A clustering is drawn as a map or, if its rows have no places, as each row's distance from its
#' manifold. Outliers are crosses.
#'
#' Python has further pictures: `kind` may be `"matrix"` or `"lacunae"` for a stemma, and
#' `"profiles"`, `"spread"` or `"bits"` for a clustering (the last two need `cells`). With `path`,
#' Python draws in that file. Without it, Python's picture goes on the current device as an image.
#'
#' @param x,object A result.
#' @param path An SVG, PDF or PNG file to draw in, in place of the current device.
#' @param cex The size of labels or points, relative to that at which they fit.
#' @param main,sub,xlab,ylab,xlim,ylim Titles and limits.
#' @param ... Options of Python's `plot`.
#' @return `plot()` returns `x`, invisibly, and `autoplot()` a ggplot.
#' @examplesIf mdltable_available()
#' plot(stemma(simulate_tradition(12, 200)$variants), main = "Twelve witnesses")
#' ggplot2::autoplot(cluster_cells(simulate_climate(step = 4), eps = 0.01)) + ggplot2::theme_bw()
#' @export
plot.mdl_result <- function(x, path = NULL, cex = NULL, ..., main = NULL, sub = NULL, xlab = NULL,
                            ylab = NULL, xlim = NULL, ylim = NULL) {
  if (!is.null(path)) {
    draw_file(x, path, ...)
  } else if (...length()) {
    draw_image(x, ...)
  } else {
    titles <- Filter(length, list(title = main, subtitle = sub, x = xlab, y = ylab))
    print(ggplot2::autoplot(x, cex, xlim = xlim, ylim = ylim) + do.call(ggplot2::labs, titles))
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

# The columns that the pictures name in aes().
utils::globalVariables(c(
  "x", "y", "cluster", "path", "stroke", "opacity", "text", "size", "colour", "upright"
))

#' @rdname plot.mdl_result
#' @exportS3Method ggplot2::autoplot
autoplot.mdl_clustering <- function(object, cex = NULL, ..., # nolint: object_name_linter.
                                    xlim = NULL, ylim = NULL) {
  rows <- with_cluster_factor(object$assignments, object)
  palette <- do.call(grDevices::rgb, stored(object, "view_colours")[1:3])
  mapped <- !is.null(object$places)
  rows$x <- if (mapped) object$places$lon else side_by_side(rows$cluster)
  rows$y <- if (mapped) object$places$lat else rows$distance
  step <- if (mapped && is.null(cex)) c(grid_step(rows$x), grid_step(rows$y)) else NA
  marks <- if (anyNA(step)) {
    ggplot2::geom_point(ggplot2::aes(colour = cluster), size = 1.5 * (cex %||% 0.8))
  } else {
    ggplot2::geom_tile(ggplot2::aes(fill = cluster), width = step[1], height = step[2])
  }
  titles <- if (mapped) c("Longitude", "Latitude") else c("Cluster", "Distance from the manifold")
  ggplot2::ggplot(rows, ggplot2::aes(x, y)) +
    list(
      marks,
      ggplot2::geom_point(data = rows[rows$outlier, ], shape = 4, size = 1.5 * (cex %||% 0.6)),
      ggplot2::scale_discrete_manual(c("colour", "fill"),
        values = palette, limits = levels(rows$cluster),
        guide = if (mapped && nlevels(rows$cluster) <= 20) "legend" else "none"
      ),
      (if (mapped) ggplot2::coord_fixed else ggplot2::coord_cartesian)(xlim = xlim, ylim = ylim),
      if (!mapped) ggplot2::scale_x_continuous(breaks = unique(round(pretty(rows$x, 10)))),
      ggplot2::labs(x = titles[1], y = titles[2]),
      ggplot2::theme_minimal()
    )
}

side_by_side <- function(cluster) {
  turn <- stats::ave(numeric(length(cluster)), cluster, FUN = function(x) stats::ppoints(length(x)))
  factor_labels(cluster) + 0.6 * (turn - 0.5)
}

# The spacing of a grid's lines, or NA for scattered places.
grid_step <- function(degrees) {
  lines <- sort(unique(degrees))
  if (length(lines) > 1 && length(lines) < length(degrees) / 2) stats::median(diff(lines)) else NA
}
