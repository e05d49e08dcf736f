#' Draw a result
#'
#' `ggplot2::autoplot()` gives the picture as a ggplot, and `plot()` draws that. Neither needs
#' Python.
#'
#' A stemma has lost nodes grey, contamination dashed, and support in per cent beside the edges,
#' which fade as they weaken. If it is `rooted`, the root is on top and generations are in rows.
#' Otherwise it is drawn with no root. For ape's drawings, plot [as.phylo()] of the stemma.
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
#' @param cex The size of labels or points. By default they are made to fit.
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
utils::globalVariables(c("x", "y", "xend", "yend", "cluster", "label", "colour", "kind", "support"))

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

#' @rdname plot.mdl_result
#' @exportS3Method ggplot2::autoplot
autoplot.mdl_stemma <- function(object, cex = NULL, ..., # nolint: object_name_linter.
                                xlim = NULL, ylim = NULL) {
  rooted <- attr(stored(object, "view_tree"), "about")$rooted
  rows <- stored(object, "view_places")
  places <- if (rooted) list(x = rows$x, y = -rows$generation) else spread_out(rows, object$edges)
  nodes <- data.frame(object$nodes, places)
  nodes$label <- node_labels(nodes)
  nodes$colour <- ifelse(nodes$lost, "grey50", "black")
  from <- nodes[match(object$edges$parent, nodes$name), ]
  to <- nodes[match(object$edges$child, nodes$name), ]
  edges <- data.frame(object$edges, x = from$x, y = from$y, xend = to$x, yend = to$y)
  lettering <- fit_labels(nodes, rooted)
  size <- 3.5 * (cex %||% lettering$cex)
  ggplot2::ggplot(nodes, ggplot2::aes(x, y)) +
    list(
      edge_layers(edges, size),
      ggplot2::geom_label(ggplot2::aes(label = label, colour = I(colour)),
        parse = TRUE, size = size, angle = lettering$angle, fill = "white", linewidth = 0,
        border.colour = NA, label.padding = ggplot2::unit(0.12, "lines")
      ),
      ggplot2::coord_cartesian(xlim = xlim, ylim = ylim, clip = "off"),
      ggplot2::labs(caption = if (!rooted) "Unrooted: where the descent began is not known."),
      ggplot2::theme_void(),
      ggplot2::theme(plot.margin = ggplot2::margin(12, 18, 12, 18))
    )
}

# With no top: the rows are bent into rings, which keeps the branches apart, and then relaxed.
spread_out <- function(rows, edges) {
  copies <- edges[edges$kind == "copy", ]
  ends <- match(rbind(copies$parent, copies$child), rows$name)
  graph <- igraph::make_graph(ends, n = length(rows$name), directed = FALSE)
  turn <- 2 * pi * rows$x / (max(rows$x) + 0.5)
  rings <- (rows$generation + 0.5) * cbind(cos(turn), sin(turn))
  places <- igraph::layout_with_kk(graph, coords = rings)
  # The longer way runs across the page.
  places <- places %*% svd(scale(places, scale = FALSE), nv = 2)$v
  list(x = places[, 1], y = places[, 2])
}

edge_layers <- function(edges, size) {
  edges$colour <- ifelse(edges$kind == "copy", "grey15", "firebrick")
  list(
    ggplot2::geom_segment(
      ggplot2::aes(xend = xend, yend = yend, colour = I(colour), linetype = kind, alpha = support),
      edges,
      linewidth = max(size / 7, 0.2), show.legend = FALSE
    ),
    ggplot2::geom_text(
      ggplot2::aes(0.4 * x + 0.6 * xend, 0.4 * y + 0.6 * yend, label = round(100 * support)),
      edges[!is.na(edges$support), ],
      size = 0.65 * size, colour = "steelblue4"
    ),
    ggplot2::scale_linetype_manual(values = c(copy = "solid", contamination = "dashed")),
    ggplot2::scale_alpha(limits = 0:1, range = c(0.15, 1), na.value = 1)
  )
}

# Plotmath, since pdf() and postscript() have Greek letters only through it. Names stay strings.
node_labels <- function(nodes) {
  greek <- c(
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda",
    "mu", "nu", "xi", "omicron", "pi", "rho", "sigma1", "sigma", "tau", "upsilon", "phi", "chi",
    "psi", "omega"
  )
  letter <- greek[match(substr(nodes$name, 1, 1), intToUtf8(0x3b1:0x3c9, multiple = TRUE))]
  quoted <- function(text) encodeString(text, quote = "\"")
  spelt <- paste(letter, "*", quoted(substring(nodes$name, 2)))
  ifelse(nodes$lost & !is.na(letter), spelt, quoted(nodes$name))
}

# Labels in rows lie, unless standing lets them be much larger. A letter is a tenth of an inch wide.
fit_labels <- function(nodes, rooted) {
  inches <- if (grDevices::dev.cur() > 1) grDevices::dev.size() else c(7, 7)
  longest <- max(nchar(nodes$name)) + 1
  if (!rooted) {
    return(list(cex = min(1, 3 * sqrt(prod(inches) / (nrow(nodes) * longest))), angle = 0))
  }
  room <- 9 * inches / c(diff(range(nodes$x)) + 1, diff(range(nodes$y)) + 1)
  lying <- min(1, room / c(longest, 4))
  standing <- min(1, room / c(1.8, 1.5 * longest))
  stands <- lying < 0.5 && standing > lying
  list(cex = if (stands) standing else lying, angle = 90 * stands)
}
