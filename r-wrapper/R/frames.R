# Data frames as Arrow IPC bytes; mdltable/r/frames.py is the other end.

# The import loads arrow with this package, and so before Python. A Python that comes first can
# bring an older OpenSSL, which arrow then cannot use.
#' @importFrom arrow write_to_raw
NULL

write_ipc <- function(columns) {
  frame <- new_frame(columns, length(columns[[1]]))
  write_to_raw(arrow::as_arrow_table(frame), format = "stream")
}

# Plain vectors, which hold no pointer into Arrow's memory.
read_ipc <- function(bytes) {
  old <- options(arrow.use_altrep = FALSE, arrow.int64_downcast = TRUE)
  on.exit(options(old))
  columns <- as.list(arrow::read_ipc_stream(bytes))
  lapply(columns, function(column) if (is.list(column)) lapply(column, identity) else column)
}

read_column <- function(bytes) {
  read_ipc(bytes)[[1]]
}

new_frame <- function(columns, n_rows) {
  structure(columns, class = "data.frame", row.names = .set_row_names(n_rows))
}

send_frame <- function(x) {
  if (!ncol(x) || (is.matrix(x) && !nrow(x))) {
    abort("The table is empty. Give one with rows and columns.", "mdltable_input_error")
  }
  parts <- if (is.matrix(x)) split_matrix(x) else split_frame(x)
  list(
    type = "frame",
    index = write_ipc(list(values = parts$index)),
    block = if (!is.null(parts$block)) send_block(parts$block),
    columns = as.list(parts$columns),
    table = if (length(parts$table)) write_ipc(parts$table)
  )
}

# Text crosses as numbers, with each distinct string once.
send_block <- function(values) {
  if (!is.character(values)) {
    return(list(values = write_ipc(list(values = values))))
  }
  places <- vctrs::vec_group_id(values)
  somewhere <- integer(attr(places, "n"))
  attributes(places) <- NULL
  somewhere[places] <- seq_along(places)
  list(
    values = write_ipc(list(values = values[somewhere])), places = write_ipc(list(places = places))
  )
}

split_matrix <- function(x) {
  list(
    index = rownames(x) %||% seq_len(nrow(x)),
    block = as.vector(x),
    columns = colnames(x) %||% as.character(seq_len(ncol(x)))
  )
}

split_frame <- function(x) {
  columns <- lapply(x, plain_column)
  index <- attr(x, "row.names")
  is_data <- names(columns) != "mask"
  if (!any(is_data) || !all(vapply(columns[is_data], is_text, NA))) {
    return(list(index = index, table = columns))
  }
  block <- as.character(unlist(columns[is_data], use.names = FALSE))
  list(index = index, block = block, columns = names(columns)[is_data], table = columns[!is_data])
}

plain_column <- function(column) {
  if (is.factor(column)) {
    as.character(column)
  } else if (is.list(column) && !is.data.frame(column)) {
    # Arrow needs one type for all the entries of a mask, the empty ones too.
    lapply(unname(column), function(entry) if (length(entry) && !anyNA(entry)) as.vector(entry))
  } else {
    if (inherits(column, "AsIs")) as.vector(column) else column
  }
}

is_text <- function(column) {
  is.character(column) || (is.logical(column) && all(is.na(column)))
}

# One level of index becomes the row names. In a result's tables it also stays as a column, but in
# a table of data (one with a mask) a column of ids could be taken for measurements.
receive_frame <- function(x) {
  columns <- read_ipc(x$table)
  frame <- new_frame(columns, length(columns[[1]]))
  key <- columns[[1]]
  if (x$n_index == 1 && !anyNA(key) && !anyDuplicated(key)) {
    if (!x$named_index || ("mask" %in% names(frame))) frame[[1]] <- NULL
    row.names(frame) <- if (is.integer(key) && !x$named_index) key else as.character(key)
  }
  frame
}

receive_variants <- function(x) {
  loci <- unlist(x$loci)
  places <- matrix(read_column(x$block), ncol = length(loci))
  readings <- read_column(x$readings)
  columns <- lapply(seq_along(loci), function(locus) readings[places[, locus]])
  missing <- is.na(places)
  mask <- lapply(seq_len(nrow(places)), function(witness) loci[missing[witness, ]])
  structure(
    c(columns, list(mask)),
    names = c(loci, "mask"), row.names = unlist(x$witnesses),
    class = c("mdl_variants", "data.frame")
  )
}

`%||%` <- function(x, otherwise) {
  if (is.null(x)) otherwise else x
}
