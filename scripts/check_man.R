# Fails unless man/ and NAMESPACE are what roxygen2 makes of the R package's comments.
made <- file.path(tempfile(), "r-wrapper")
dir.create(dirname(made))
invisible(file.copy("r-wrapper", dirname(made), recursive = TRUE))
unlink(file.path(made, "man"), recursive = TRUE)
suppressMessages(roxygen2::roxygenise(made, load_code = "source"))

pages <- list.files(file.path(c("r-wrapper", made), "man"))
files <- c("NAMESPACE", file.path("man", unique(pages)))
same <- tools::md5sum(file.path("r-wrapper", files)) == tools::md5sum(file.path(made, files))
if (!isTRUE(all(same))) {
  stale <- toString(files[!same %in% TRUE])
  stop("Out of date: ", stale, ". Run roxygen2::roxygenise('r-wrapper').")
}
