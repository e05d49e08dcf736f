#' Draw a result
#'
#' Without `path` the picture goes to the current graphics device. A stemma is drawn as editors
#' draw it: the root on top, generations in rows, lost nodes grey, contamination dashed, and
#' support beside the edges. For ape's drawings, plot [as.phylo()] of the stemma.
#'
#' @param x A result.
#' @param path An SVG, PDF or PNG file, in which Python draws its picture instead.
#' @param cex The size of labels or points. By default labels shrink until they fit.
#' @param ... With `path`, options of Python's `plot`. Otherwise, arguments of [graphics::title()].
#' @return `x`, invisibly.
#' @examplesIf mdltable_available()
#' variants <- simulate_tradition(12, 200)$variants
#' plot(stemma(variants, method = "mst"), main = "Twelve witnesses")
#' @export
plot.mdl_stemma <- function(x, path = NULL, cex = NULL, ...) {
  if (!is.null(path)) {
    return(plot_file(x, path, ...))
  }
  at <- place_nodes(x)
  old <- graphics::par(mar = c(1, 1, 3, 1), xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(range(at$x) + c(-0.5, 0.5), range(at$y) + c(-0.3, 0.3))
  width <- graphics::strwidth(paste0(x$nodes$name, "n"), cex = 1)
  cex <- cex %||% min(1, label_room(at, width))
  draw_edges(x$edges, at, cex)
  half <- list(x = width * cex / 2, y = graphics::strheight("M", cex = cex))
  graphics::rect(at$x - half$x, at$y - half$y, at$x + half$x, at$y + half$y,
    col = "white", border = NA
  )
  graphics::text(at, labels = x$nodes$name, cex = cex, col = ifelse(x$nodes$lost, "grey50", 1))
  graphics::title(...)
  invisible(x)
}

plot_file <- function(x, path, ...) {
  forward("plot", list(x, path, ...), "nothing")
  invisible(x)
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

# The largest size at which no two labels in a row touch.
label_room <- function(at, width) {
  order <- order(at$y, at$x)
  room <- diff(at$x[order]) / (width[order][-1] / 2 + width[order][-nrow(at)] / 2)
  min(room[diff(at$y[order]) == 0], 0.4 / graphics::strheight("M", cex = 1))
}

draw_edges <- function(edges, at, cex) {
  from <- at[match(edges$parent, at$name), ]
  to <- at[match(edges$child, at$name), ]
  mixed <- edges$kind == "contamination"
  graphics::segments(from$x, from$y, to$x, to$y,
    lty = ifelse(mixed, "dashed", "solid"), col = ifelse(mixed, "firebrick", "grey20")
  )
  if (any(!is.na(edges$support))) {
    graphics::text(0.4 * from$x + 0.6 * to$x, 0.4 * from$y + 0.6 * to$y,
      round(100 * edges$support),
      cex = 0.7 * cex, col = "steelblue4", pos = 4, offset = 0.15
    )
  }
}
