# Arguments to Python, and answers from it. A single number, string or logical crosses as it is.
# Anything else is a list whose `type` says how to read it; mdltable/r/values.py is the other end.

send <- function(x) {
  if (is.null(x) || inherits(x, "python.builtin.object")) {
    x
  } else if (inherits(x, "mdl_result")) {
    list(type = "result", tables = attr(x, "arrow"))
  } else if (inherits(x, "phylo")) {
    send_phylo(x)
  } else if (inherits(x, c("phyDat", "DNAbin", "AAbin"))) {
    send_phydat(if (inherits(x, "phyDat")) x else phangorn::as.phyDat(x))
  } else if (inherits(x, "ArrowTabular")) {
    send_frame(as.data.frame(x))
  } else if (inherits(x, "dist")) {
    send_frame(as.matrix(x))
  } else if (is.data.frame(x) || is.matrix(x)) {
    send_frame(x)
  } else if (is.raw(x)) {
    list(type = "bytes", values = x)
  } else if (is.list(x)) {
    list(type = "list", values = lapply(unname(x), send), names = as.list(names(x)))
  } else if (is.atomic(x)) {
    send_vector(x)
  } else {
    abort(paste("A", class(x)[1], "cannot be passed to Python."), "mdltable_input_error")
  }
}

send_vector <- function(x) {
  values <- as.vector(x)
  if (length(x) != 1 || !is.null(names(x)) || inherits(x, "AsIs")) {
    list(type = "vector", values = write_ipc(list(values = values)), names = as.list(names(x)))
  } else if (!is.na(values)) {
    values
  }
}

# For numbers with no NA, which reticulate hands to numpy whole.
send_array <- function(x) {
  if (length(dim(x)) || length(x)) list(type = "array", values = as.array(x))
}

receive <- function(x) {
  if (!is.list(x)) {
    return(x)
  }
  switch(x$type,
    array = receive_array(x),
    frame = receive_frame(x),
    list = lapply(x$values, receive),
    result = receive_result(x),
    variants = receive_variants(x)
  )
}

receive_array <- function(x) {
  values <- read_column(x$values)
  if (length(x$dim) > 1) dim(values) <- x$dim
  names(values) <- unlist(x$names)
  values
}

receive_result <- function(x) {
  parts <- lapply(x$values, receive)
  structure(
    parts,
    class = c(paste0("mdl_", parts$kind), "mdl_result"), summary = x$summary, arrow = x$tables
  )
}
