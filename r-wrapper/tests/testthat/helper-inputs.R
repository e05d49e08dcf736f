data_file <- function(...) {
  folder <- Sys.getenv("MDLTABLE_DATA", file.path("..", "..", "..", "..", "shared", "data"))
  if (!dir.exists(folder) && !nzchar(Sys.getenv("CI"))) skip("no real inputs; set MDLTABLE_DATA")
  normalizePath(file.path(folder, ...), mustWork = TRUE)
}

read_heinrichi <- function(...) {
  read_variants(data_file("traditions", "heinrichi_aligned.tsv"), encoding = "cp1252", ...)
}

# The `answer` that these lines of Python compute, with nothing from R in between.
in_python <- function(...) {
  stopifnot(mdltable_available())
  reticulate::py_run_string(paste("import mdltable as mdl", ..., sep = "\n"), local = TRUE)$answer
}

# Run R code in a new session.
in_new_session <- function(code, ..., env = character()) {
  callr::r(code, list(...), env = c(callr::rcmd_safe_env(), env))
}

# Each copy changes loci of its own in its exemplar; the first witness is the root.
copies <- function(exemplars, n_loci = 60) {
  variants <- matrix("a", length(exemplars) + 1, n_loci)
  rownames(variants) <- LETTERS[seq_len(nrow(variants))]
  for (i in seq_along(exemplars)) {
    variants[i + 1, ] <- replace(variants[exemplars[i], ], 3 * i - 0:2, "b")
  }
  variants
}

greek <- "\u03bb\u03cc\u03b3\u03bf\u03c2"

awkward <- function() {
  data.frame(
    word = c("NA", NA, "None", "NA"),
    omitted = c("", "et", "", NA),
    script = c(greek, iconv("caf\u00e9", "UTF-8", "latin1"), greek, "?"),
    level = factor(c("01", "1", NA, "01"), c("1", "01", "unused")),
    blank = NA,
    row.names = c("01", "E (a.c.)", "B'", greek)
  )
}

readings <- function(variants) {
  table <- as.data.frame(variants)
  lapply(table[names(table) != "mask"], function(column) enc2utf8(as.character(column)))
}
