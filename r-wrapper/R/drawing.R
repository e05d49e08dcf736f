# Inks the drawing of a stemma that mdltable/r/pictures.py hands over. Its lengths are in points,
# with y running down. The drawing fills the panel, and its letters grow and shrink with it.

# A small drawing gets this much paper, so that its letters do not grow huge.
least_paper <- c(340, 220)

#' @rdname plot.mdl_result
#' @exportS3Method ggplot2::autoplot
autoplot.mdl_stemma <- function(object, cex = NULL, ..., # nolint: object_name_linter.
                                xlim = NULL, ylim = NULL) {
  corners <- stored(object, "view_lines")
  facts <- attr(corners, "about")
  extent <- c(facts$width, facts$height)
  paper <- pmax(extent + 8, least_paper)
  xlim <- xlim %||% (extent[1] + c(-1, 1) * paper[1]) / 2
  ylim <- ylim %||% (-extent[2] + c(-1, 1) * paper[2]) / 2
  box <- matrix(as.double(facts$shaded), 4)
  ggplot2::ggplot(list2DF(stored(object, "view_labels")), ggplot2::aes(x, -y)) +
    list(
      ggplot2::annotate("rect",
        xmin = box[1, ], xmax = box[1, ] + box[3, ], ymin = -box[2, ] - box[4, ], ymax = -box[2, ],
        fill = facts$shade
      ),
      if (length(corners$x)) line_layers(list2DF(corners), facts$strokes, min(1.2, 600 / paper)),
      lettering_layer(diff(xlim), cex %||% 1),
      ggplot2::coord_fixed(xlim = xlim, ylim = ylim, expand = FALSE),
      ggplot2::labs(caption = if (nzchar(facts$caption)) facts$caption),
      ggplot2::theme_void(),
      ggplot2::theme(
        legend.position = "bottom", legend.title = ggplot2::element_blank(),
        legend.key.width = ggplot2::unit(2, "lines"), plot.caption.position = "plot",
        plot.title.position = "plot", plot.margin = ggplot2::margin(6, 6, 6, 6)
      )
    )
}

line_layers <- function(corners, strokes, zoom) {
  look <- ggplot2::aes(
    group = path, colour = stroke, linewidth = stroke, linetype = stroke, alpha = I(opacity)
  )
  key <- function(aesthetic, values) {
    ggplot2::scale_discrete_manual(aesthetic,
      values = values, limits = strokes$name, guide = if (nrow(strokes) > 1) "legend" else "none"
    )
  }
  mixed <- corners$stroke == "contamination"
  tip <- ggplot2::arrow(20, ggplot2::unit(6 * zoom, "pt"), type = "closed")
  list(
    ggplot2::geom_path(look, corners[!mixed, ], lineend = "round", show.legend = TRUE),
    ggplot2::geom_path(look, corners[mixed, ], arrow = tip, show.legend = FALSE),
    key("colour", strokes$colour),
    key("linewidth", 0.5 * zoom * strokes$width),
    key("linetype", unname(c(solid = "solid", dotted = "13", dashed = "44")[strokes$type]))
  )
}

# geom_text() fixes the size of its letters before the size of the panel is known.
lettering_layer <- function(span, cex) {
  geom <- ggplot2::ggproto(NULL, ggplot2::GeomText,
    draw_panel = function(data, panel_params, coord, na.rm = FALSE) { # nolint: object_name_linter.
      labels <- coord$transform(data, panel_params)
      grid::gTree(labels = labels, per_point = cex / span, cl = "mdl_lettering")
    }
  )
  look <- ggplot2::aes(label = text, size = I(size), colour = I(colour), angle = 90 * upright)
  ggplot2::layer(geom, "identity", mapping = look, position = "identity", show.legend = FALSE)
}

#' @exportS3Method grid::makeContent
makeContent.mdl_lettering <- function(x) { # nolint: object_name_linter.
  labels <- x$labels
  zoom <- x$per_point * grid::convertWidth(grid::unit(1, "npc"), "pt", valueOnly = TRUE)
  upright <- labels$angle != 0
  grid::setChildren(x, grid::gList(grid::textGrob(
    for_device(labels$label), labels$x, labels$y,
    hjust = ifelse(upright, 1, 0.5), vjust = ifelse(upright, 0.5, 0), rot = labels$angle,
    gp = grid::gpar(col = labels$colour, fontsize = zoom * labels$size)
  )))
}

# pdf() and postscript() have Greek letters only through plotmath. All else stays a string.
for_device <- function(texts) {
  if (!names(grDevices::dev.cur()) %in% c("pdf", "postscript")) {
    return(texts)
  }
  greek <- c(
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda",
    "mu", "nu", "xi", "omicron", "pi", "rho", "sigma1", "sigma", "tau", "upsilon", "phi", "chi",
    "psi", "omega"
  )
  letter <- greek[match(substr(texts, 1, 1), intToUtf8(0x3b1:0x3c9, multiple = TRUE))]
  as.expression(unname(Map(function(text, letter) {
    if (is.na(letter)) text else call("paste", as.name(letter), substring(text, 2))
  }, texts, letter)))
}
