# Times calls in one R session. session.py is its twin, and says how the two are spoken to.

library(mdltable)

repeat_under <- 0.15

# What a call may name. Each is made when first asked for, from the current folder.
new_names <- function() {
  fields <- c("t*", "p*")
  delayedAssign("variants", read_variants("variants.csv"))
  delayedAssign("plain", as.data.frame(variants)[-ncol(variants)])
  delayedAssign("alignment", phangorn::as.phyDat(variants))
  delayedAssign("bases", phangorn::read.phyDat("dna.fasta", format = "fasta"))
  delayedAssign("edges", read_stemma("edges.csv"))
  delayedAssign("found", load_result("stemma"))
  delayedAssign("cells", read_cells("cells.parquet"))
  delayedAssign("gappy", read_cells("gappy.parquet"))
  delayedAssign("values", do.call(cbind, lapply(c("^t", "^p"), function(field) {
    block <- as.matrix(cells[grep(field, names(cells))])
    block / diff(range(block))
  })))
  delayedAssign("fit", load_result("fit"))
  delayedAssign("blob", readBin("cells.mdl", "raw", file.size("cells.mdl")))
  environment()
}

megabytes <- function(field) {
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

run <- function(code, names) {
  cat("5", file = "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  start <- Sys.time()
  suppressWarnings(eval(code, names))
  c(as.numeric(Sys.time() - start, units = "secs"), megabytes("VmHWM") - before)
}

measure <- function(call, names) {
  code <- str2lang(call)
  mget(intersect(all.vars(code), ls(names)), names)
  writeLines("ready")
  flush(stdout())
  found <- run(code, names)
  if (found[1] < repeat_under) found[1] <- min(found[1], replicate(2, run(code, names)[1]))
  sprintf('{"seconds": %f, "mb": %f}', found[1], found[2])
}

loaded <- list()
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  request <- strsplit(line, "\t")[[1]]
  setwd(request[1])
  if (is.null(loaded[[request[1]]])) loaded[[request[1]]] <- new_names()
  writeLines(tryCatch(measure(request[3], loaded[[request[1]]]), error = function(error) {
    sprintf('{"error": %s}', encodeString(conditionMessage(error), quote = '"'))
  }))
  flush(stdout())
}
