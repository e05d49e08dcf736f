#' Draw a result
#'
#' A stemma is drawn as editors draw it: the root on top, generations in rows, lost nodes grey,
#' contamination dashed, and support beside the edges. For ape's drawings, plot [as.phylo()] of the
#' stemma. A clustering is drawn as a map or, if its rows have no places, as each row's distance
#' from its manifold. Outliers are crosses.
#'
#' Python has further pictures. With `path` it draws them in a file. With any other option of its
#' `plot`, its picture is placed on the current device as an image.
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
    forward("plot", list(x, path, ...), "nothing")
  } else if (titles_only && !is.null(draw)) {
    draw(x, cex, ...)
  } else {
    draw_image(x, ...)
  }
  invisible(x)
}

draw_image <- function(x, ...) {
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path))
  forward("plot", list(x, path, ...), "nothing")
  image <- png::readPNG(path, native = TRUE)
  old <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(old), add = TRUE)
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), asp = 1, xaxs = "i", yaxs = "i")
  graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
}

draw_clustering <- function(x, cex, xlab = NULL, ylab = NULL, ...) {
  rows <- x$assignments
  palette <- grDevices::hcl(137.5 * seq_len(nrow(x$clusters)), 60, c(65, 45, 80))
  colour <- palette[match(rows$cluster, x$clusters$cluster)]
  colour[is.na(colour)] <- "grey60"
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
  at <- place_nodes(x)
  old <- graphics::par(mar = c(1, 1, 3, 1), xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(range(at$x) + c(-0.5, 0.5), range(at$y) + c(-0.3, 0.3))
  # The size of each label in inches, and then in the plot's units: lying, or standing if crowded.
  long <- graphics::strwidth(paste0(at$name, "n"), "inches", cex = 1)
  tall <- rep(1.4 * graphics::strheight("M", "inches", cex = 1), nrow(at))
  box <- list(x = graphics::xinch(long), y = graphics::yinch(tall))
  upright <- list(x = graphics::xinch(tall), y = graphics::yinch(long))
  stands <- label_room(at, box) < min(0.5, label_room(at, upright))
  if (stands) box <- upright
  cex <- cex %||% min(1, label_room(at, box))
  half <- lapply(box, `*`, cex / 2)
  draw_edges(x$edges, at, half$y, cex)
  graphics::rect(at$x - half$x, at$y - half$y, at$x + half$x, at$y + half$y,
    col = "white", border = NA
  )
  colour <- ifelse(x$nodes$lost, "grey50", "black")
  graphics::text(at, labels = at$name, cex = cex, col = colour, srt = 90 * stands)
  graphics::title(...)
}

# Each node is centred over the leaves below it. Parents come before their children in `nodes`.
place_nodes <- function(stemma) {
  copies <- stemma$edges[stemma$edges$kind == "copy", ]
  names <- stemma$nodes$name
  top <- length(names) + 1
  parent <- match(copies$parent[match(names, copies$child)], names, nomatch = top)
  leaves <- left <- depth <- numeric(top)
  for (node in rev(seq_along(names))) {
    leaves[node] <- max(leaves[node], 1)
    leaves[parent[node]] <- leaves[parent[node]] + leaves[node]
  }
  free <- left
  for (node in seq_along(names)) {
    free[node] <- left[node] <- free[parent[node]]
    free[parent[node]] <- left[node] + leaves[node]
    depth[node] <- depth[parent[node]] + 1
  }
  data.frame(x = (left + leaves / 2)[-top], y = -depth[-top], name = names)
}

# The largest size at which no two labels touch, and the edges still show.
label_room <- function(at, box) {
  order <- order(at$y, at$x)
  width <- box$x[order]
  room <- diff(at$x[order]) / (width[-1] / 2 + width[-nrow(at)] / 2)
  min(room[diff(at$y[order]) == 0], 0.6 / box$y)
}

draw_edges <- function(edges, at, clearance, cex) {
  from <- data.frame(x = at$x, y = at$y - clearance)[match(edges$parent, at$name), ]
  to <- data.frame(x = at$x, y = at$y + clearance)[match(edges$child, at$name), ]
  mixed <- edges$kind == "contamination"
  graphics::segments(from$x, from$y, to$x, to$y,
    lty = ifelse(mixed, "dashed", "solid"), col = ifelse(mixed, "firebrick", "grey20"),
    lwd = max(cex, 0.4)
  )
  if (any(!is.na(edges$support))) {
    graphics::text(0.4 * from$x + 0.6 * to$x, 0.4 * from$y + 0.6 * to$y,
      round(100 * edges$support),
      cex = 0.7 * cex, col = "steelblue4", pos = 4, offset = 0.15
    )
  }
}
