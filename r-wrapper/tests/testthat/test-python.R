test_that("Python's errors are plain R conditions", {
  error <- expect_error(stemma(copies(1:2), root = "Z"), "'Z'", class = "mdltable_input_error")
  expect_no_match(conditionMessage(error), "Traceback|py_last_error")
  expect_identical(unserialize(serialize(error, NULL))$message, error$message)
  expect_error(stemma(copies(1:2), colour = 1), "colour", class = "mdltable_error")
  expect_error(read_variants("x.csv", header = 1), "header = 1 must be TRUE or FALSE")
  expect_error(stemma("a file name"), "first argument", class = "mdltable_input_error")
  expect_error(mdl_call("r.to_dist", 1), "no function", class = "mdltable_input_error")
})

test_that("rpy2 is never imported", {
  stemma(copies(1:2), method = "mst")
  expect_false(in_python("import sys", "answer = 'rpy2' in sys.modules"))
})

test_that("a Python without the package gives an error that names the set-up call", {
  bare <- withr::local_tempdir()
  system2(reticulate::py_exe(), c("-m", "venv", "--without-pip", shQuote(bare)))
  message <- in_new_session(
    function() tryCatch(mdltable::distances(diag(2)), mdltable_setup_error = conditionMessage),
    env = c(RETICULATE_PYTHON = file.path(bare, "bin", "python"), PYTHONPATH = "")
  )
  expect_match(message, "install_mdltable(", fixed = TRUE)
})

test_that("the set-up call takes a checkout, a wheel or a URL, but no bare name", {
  checkout <- withr::local_tempdir()
  file.create(file.path(checkout, c("pyproject.toml", "mdltable.whl")))
  wheel <- normalizePath(file.path(checkout, "mdltable.whl"))
  expect_identical(as_requirement(checkout, "plot"), paste0(normalizePath(checkout), "[plot]"))
  expect_identical(as_requirement(wheel, NULL), wheel)
  expect_identical(as_requirement("file:///a.git", "plot"), "mdltable[plot] @ git+file:///a.git")
  expect_error(install_mdltable("mdltable"), "not on PyPI", class = "mdltable_input_error")
})

test_that("R's arrow may be attached before or after the package has run", {
  run <- function(arrow_first) {
    if (arrow_first) library(arrow)
    found <- mdltable::distances(rbind(A = c("a", "b"), B = c("a", "c")))
    reticulate::import("pyarrow.parquet")
    library(arrow)
    path <- tempfile()
    arrow::write_parquet(data.frame(found = c(found)), path)
    arrow::read_parquet(path)$found + 0
  }
  expect_identical(in_new_session(run, TRUE), 0.5)
  expect_identical(in_new_session(run, FALSE), 0.5)
})

test_that("Ctrl-C stops a long call, and the session goes on", {
  skip_on_os("windows")
  session <- callr::r_session$new()
  withr::defer(session$close())
  session$run(function() {
    options(variants = mdltable::simulate_tradition(30, 300)$variants)
    mdltable::stemma(getOption("variants"), method = "mst", bootstrap = 2)$bits
  })
  session$call(function() {
    endless <- function() mdltable::stemma(getOption("variants"), method = "mst", bootstrap = 1e5)
    tryCatch(endless(), interrupt = function(condition) "interrupted")
  })
  Sys.sleep(1.5)
  session$interrupt()
  expect_identical(session$poll_process(20000), "ready")
  expect_identical(session$read()$result, "interrupted")
  expect_length(session$run(function() mdltable::coverage(getOption("variants"))), 30)
})
