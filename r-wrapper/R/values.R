# Arguments to Python, and answers from it. A single number, string or logical crosses as it is.
# Anything else is a list whose `type` says how to read it; mdltable/r/values.py is the other end.

send <- function(x) {
  if (is.null(x) || inherits(x, "python.builtin.object")) {
    x
  } else if (inherits(x, "mdl_message")) {
    unclass(x)
  } else if (inherits(x, "mdl_result")) {
    tables <- attr(x, "arrow")
    list(type = "result", tables = tables[!startsWith(names(tables), "view")])
  } else if (inherits(x, "phylo")) {
    list(type = "phylo", parts = lapply(phylo_parts(x), as.list))
  } else if (inherits(x, c("phyDat", "DNAbin", "AAbin"))) {
    unclass(send_variants(x))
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
    refuse(paste("A", class(x)[1], "cannot be passed to Python."))
  }
}

send_vector <- function(x) {
  values <- if (is.factor(x)) factor_labels(x) else as.vector(x)
  if (length(x) != 1 || !is.null(names(x)) || inherits(x, "AsIs")) {
    list(type = "vector", values = write_ipc(list(values = values)), names = as.list(names(x)))
  } else if (!is.na(values)) {
    values
  }
}

as_message <- function(parts) {
  structure(parts, class = "mdl_message")
}

receive <- function(x) {
  if (!is.list(x)) {
    return(x)
  }
  switch(x$type,
    array = receive_array(x),
    frame = read_frame(x$table),
    list = lapply(x$values, receive),
    result = new_result(x$tables),
    variants = receive_variants(x)
  )
}

receive_array <- function(x) {
  values <- read_column(x$values)
  if (length(x$dim) > 1) dim(values) <- x$dim
  names(values) <- unlist(x$names)
  values
}
