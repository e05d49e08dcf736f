#' A collation as an alignment for phangorn or ape
#'
#' Every locus is kept. Each numbers its own readings `"1"`, `"2"`, ..., however many there are,
#' and a lacuna is `"?"`, which fits any of them. An omission is a reading. DNA and proteins get
#' phangorn's own states, and DNA also converts with [ape::as.DNAbin()].
#'
#' A `phyDat` is also valid input wherever a collation is: its ambiguous states are lacunae.
#' `cbind()` joins the loci of several, and a witness that one of them lacks has a lacuna there.
#'
#' @param x A collation from [read_variants()] or [as_variants()], a tibble with a column `witness`,
#'   or a result of [stemma()], which converts with no Python.
#' @param reconstructed Whether to give every node of the stemma, with lost nodes and lacunae
#'   reconstructed. By default, the collation that the stemma was found from.
#' @param ... Unused.
#' @return A `phyDat` or a `DNAbin`. For a text, the attribute `"readings"` gives the `reading` of
#'   each `locus` and `state`.
#' @examplesIf mdltable_available()
#' variants <- rbind(A = c("in", "the", "word"), B = c("in", "a", "word"), C = c("on", "a", NA))
#' alignment <- phangorn::as.phyDat(as_variants(variants))
#' attr(alignment, "readings")
#' @name as.phyDat.mdl_variants
#' @exportS3Method phangorn::as.phyDat
as.phyDat.mdl_variants <- function(x, ...) { # nolint: object_name_linter.
  build_phydat(on_variants("coded_readings", x))
}

# phangorn takes the columns of any other tibble for the taxa, and by default its cells for bases.
#' @exportS3Method phangorn::as.phyDat
as.phyDat.tbl_df <- function(x, ...) { # nolint: object_name_linter.
  ours <- is.list(x[["mask"]]) || any(tolower(names(x)) %in% c("witness", "siglum"))
  words <- function() any(grepl("..", unlist(utils::head(x, 20)), useBytes = TRUE))
  ours <- ours || (!...length() && words())
  if (ours) as.phyDat.mdl_variants(x) else NextMethod()
}

#' @rdname as.phyDat.mdl_variants
#' @exportS3Method phangorn::as.phyDat
as.phyDat.mdl_stemma <- function(x, reconstructed = FALSE, ...) { # nolint: object_name_linter.
  coded <- node_readings(x)
  facts <- attr(stored(x, "view_tree"), "about")
  kept <- if (reconstructed) x$nodes$name else facts$tips
  coded$places <- coded$places[match(kept, coded$witnesses), , drop = FALSE]
  coded$witnesses <- kept
  if (!reconstructed) {
    gaps <- stored(x, "lacunae")
    sizes <- gaps$stop - gaps$start
    lost <- cbind(rep(match(gaps$witness, kept), sizes), sequence(sizes, gaps$start + 1))
    coded$places[lost] <- 0L
  }
  build_phydat(c(coded, facts["alphabet"]))
}

# A folder has the texts as a table, and Python hands them over as numbered readings.
node_readings <- function(x) {
  if ("texts" %in% names(attr(x, "arrow"))) {
    texts <- stored(x, "texts")
    loci <- texts[-c(1, length(texts))]
    return(code_cells(unlist(loci, use.names = FALSE), texts[[1]], names(loci)))
  }
  loci <- stored(x, "loci")
  codes <- matrix(stored(x, "codes")$code, length(loci$locus))
  list(
    places = t((codes + utils::head(c(0L, loci$end), -1) + 1L) * (codes >= 0L)),
    words = stored(x, "readings")$reading, witnesses = stored(x, "witnesses")$name,
    loci = loci$locus
  )
}

#' @rdname as.phyDat.mdl_variants
#' @exportS3Method ape::as.DNAbin
as.DNAbin.mdl_stemma <- function(x, reconstructed = FALSE, ...) { # nolint: object_name_linter.
  as_dnabin(as.phyDat.mdl_stemma(x, reconstructed))
}

#' @exportS3Method ape::as.DNAbin
as.DNAbin.mdl_variants <- function(x, ...) { # nolint: object_name_linter.
  as_dnabin(as.phyDat.mdl_variants(x))
}

as_dnabin <- function(data) {
  if (attr(data, "type") != "DNA") refuse("The readings are not DNA. Use phangorn::as.phyDat().")
  ape::as.DNAbin(data)
}

# phangorn's own method keeps the first alignment's states for all, and has no gap among ours.
# Its options are accepted, and change nothing.
#' @export
cbind.mdl_phyDat <- function(..., gaps = NULL, compress = NULL) {
  parts <- lapply(unname(list(...)), phydat_readings)
  witnesses <- unique(unlist(lapply(parts, `[[`, "witnesses")))
  cells <- lapply(parts, function(part) {
    c(NA, part$words)[part$places[match(witnesses, part$witnesses), ] + 1L]
  })
  loci <- make.unique(unlist(lapply(parts, `[[`, "loci")))
  build_phydat(code_cells(unlist(cells), witnesses, loci))
}

#' @export
c.mdl_phyDat <- cbind.mdl_phyDat
