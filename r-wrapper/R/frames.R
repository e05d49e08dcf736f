# Data frames as Arrow IPC bytes; mdltable/r/frames.py is the other end.

# The import loads arrow with this package, and so before Python. A Python that comes first can
# bring an older OpenSSL, which arrow then cannot use.
#' @importFrom arrow write_to_raw
NULL

write_ipc <- function(columns) {
  frame <- new_frame(columns, length(columns[[1]]))
  write_to_raw(arrow::as_arrow_table(frame), format = "stream")
}

# Plain vectors, which hold no pointer into Arrow's memory. The attribute "about" is the header
# that mdltable/results/store.py gives a table.
read_ipc <- function(bytes) {
  old <- options(arrow.use_altrep = FALSE, arrow.int64_downcast = TRUE)
  on.exit(options(old))
  table <- arrow::read_ipc_stream(bytes, as_data_frame = FALSE)
  about <- table$schema$metadata$mdltable
  columns <- lapply(as.data.frame(table), function(column) {
    if (is.list(column)) lapply(column, identity) else column
  })
  structure(columns, about = if (!is.null(about)) read_json(about))
}

read_json <- function(text) {
  jsonlite::parse_json(text, simplifyVector = TRUE, simplifyMatrix = FALSE)
}

read_column <- function(bytes) {
  read_ipc(bytes)[[1]]
}

new_frame <- function(columns, n_rows) {
  structure(columns[seq_along(columns)], class = "data.frame", row.names = .set_row_names(n_rows))
}

send_frame <- function(x) {
  if (!ncol(x) || (is.matrix(x) && !nrow(x))) {
    refuse("The table is empty. Give one with rows and columns.")
  }
  if (is.matrix(x)) {
    return(list(
      type = "frame", index = write_ipc(list(values = rownames(x) %||% seq_len(nrow(x)))),
      block = write_ipc(list(values = as.vector(x))),
      columns = as.list(colnames(x) %||% as.character(seq_len(ncol(x))))
    ))
  }
  index <- write_ipc(list(values = attr(x, "row.names")))
  list(type = "frame", index = index, table = write_ipc(lapply(x, plain_column)))
}

plain_column <- function(column) {
  if (is.factor(column)) {
    factor_labels(column)
  } else if (is.list(column) && !is.data.frame(column)) {
    plain_mask(column)
  } else {
    if (inherits(column, "AsIs")) as.vector(column) else column
  }
}

# Labels that are all whole numbers, as those of clusters are, stay numbers.
factor_labels <- function(x) {
  whole <- all(grepl("^(0|-?[1-9][0-9]{0,8})$", levels(x)))
  (if (whole) as.integer(levels(x)) else levels(x))[x]
}

# A mask from Python only repeats where the NA are, and must not hide a value that is filled in
# later. So each of its entries is marked, and loses the mark if the user rewrites it.
mirroring <- function(mask) {
  some <- lengths(mask) > 0
  mask[some] <- lapply(mask[some], `attr<-`, "mirrors_na", TRUE)
  mask
}

# The entries that the user wrote, and those of the rows that are `lost()`.
plain_mask <- function(mask, lost = function() FALSE) {
  if (!is.list(mask)) {
    return(mask)
  }
  # Arrow needs one type for all the entries, the empty ones too.
  entries <- vector("list", length(mask))
  some <- which(lengths(mask) > 0)
  mask <- unclass(mask)[some]
  own <- vapply(mask, function(entry) is.null(attr(entry, "mirrors_na")), NA)
  if (!all(own)) own <- own | rep_len(lost(), length(entries))[some]
  entries[some[own]] <- lapply(mask[own], function(entry) if (!anyNA(entry)) as.vector(entry))
  entries
}

# One level of index becomes the row names. In a result's tables it also stays as a column, but in
# a table of data (one with a mask) a column of ids could be taken for measurements.
read_frame <- function(bytes) {
  columns <- read_ipc(bytes)
  index <- attr(columns, "about")$index
  frame <- new_frame(columns, length(columns[[1]]))
  key <- columns[[1]]
  if (is.list(frame[["mask"]])) frame$mask <- mirroring(frame$mask)
  if (length(index) == 1 && !anyNA(key) && !anyDuplicated(key)) {
    named <- !anyNA(index)
    if (!named || ("mask" %in% names(frame))) frame[[1]] <- NULL
    row.names(frame) <- if (is.integer(key) && !named) key else as.character(key)
  }
  frame
}

`%||%` <- function(x, otherwise) {
  if (is.null(x)) otherwise else x
}
