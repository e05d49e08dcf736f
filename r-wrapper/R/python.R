#' mdltable: stemmata and manifold clusters by minimum description length
#'
#' [stemma()] finds how the witnesses of a text descend from each other, and [cluster_cells()]
#' finds linear manifold clusters. The Python package of the same name does the work; set it up
#' once with [install_mdltable()].
#'
#' @section Conditions:
#' A fault in the input is an error of class `mdltable_input_error`. Every error from Python has
#' class `mdltable_error`, and every warning `mdltable_warning`.
#' @keywords internal
"_PACKAGE"

python <- new.env(parent = emptyenv())

#' Set up the Python side
#'
#' `install_mdltable()` installs the Python package, with its dependencies, in a virtual
#' environment that later R sessions find by themselves. To use a Python that already has the
#' package, set `RETICULATE_PYTHON` or call [reticulate::use_python()] instead.
#'
#' @param source Where the Python package is: the folder of a checkout, a wheel, or a git URL.
#'   It is not on PyPI, so its bare name is refused.
#' @param envname The virtual environment. Only the default is found by itself; select another
#'   with [reticulate::use_virtualenv()].
#' @param extras The package's extras to install.
#' @param python The Python, 3.11 or later, from which to make the environment.
#' @return `install_mdltable()` returns the environment's Python, invisibly.
#'   `mdltable_available()` starts Python and says whether it has the package.
#' @examples
#' \dontrun{
#' install_mdltable("path/to/mdltable")
#' }
#' mdltable_available()
#' @export
install_mdltable <- function(source, envname = "r-mdltable", extras = c("plot", "netcdf"),
                             python = reticulate::virtualenv_starter(">=3.11")) {
  requirement <- as_requirement(source, extras)
  if (!reticulate::virtualenv_exists(envname)) {
    if (is.null(python)) {
      abort("No Python 3.11 or later was found. Install one, or give its path as `python`.")
    }
    reticulate::virtualenv_create(envname, python = python, packages = FALSE)
  }
  installed <- reticulate::virtualenv_python(envname)
  # pip keeps an installed package whose version number is the same, unless it is forced.
  for (flags in list(NULL, c("--quiet", "--force-reinstall", "--no-deps"))) {
    if (system2(installed, c("-m", "pip", "install", flags, shQuote(requirement))) != 0) {
      abort(paste0("pip could not install ", requirement, ". Its messages are above."))
    }
  }
  if (reticulate::py_available()) {
    message("Python is already running in this session. Restart R to use the new installation.")
  }
  invisible(installed)
}

as_requirement <- function(source, extras) {
  extras <- if (length(extras)) paste0("[", paste(extras, collapse = ","), "]") else ""
  if (is.character(source) && length(source) == 1) {
    if (grepl("^[a-z+]+://", source)) {
      is_direct <- grepl("^git\\+|\\.(whl|tar\\.gz|zip)$", source)
      return(paste0("mdltable", extras, " @ ", if (!is_direct) "git+", source))
    }
    if (utils::file_test("-f", source) || file.exists(file.path(source, "pyproject.toml"))) {
      return(paste0(normalizePath(source), extras))
    }
  }
  refuse("`source` must be an mdltable checkout, a wheel or a git URL. The package is not on PyPI.")
}

#' @rdname install_mdltable
#' @export
mdltable_available <- function() {
  tryCatch(!is.null(shim()), mdltable_setup_error = function(error) FALSE)
}

shim <- function() {
  if (is.null(python$shim)) {
    # Failing all else reticulate downloads a Python, which could not have the package in it.
    requested <- any(grepl("mdltable", reticulate::py_require()$packages))
    if (!requested && !nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) {
      Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
      on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
    }
    python$shim <- tryCatch(import_shim(), error = function(error) {
      abort(paste0(
        "The Python package mdltable could not be loaded: ",
        sub("\n.*", "", conditionMessage(error)), "\n",
        "Run mdltable::install_mdltable(\"<checkout, wheel or git URL>\") once and restart R, ",
        "or set RETICULATE_PYTHON to a Python that has it."
      ), "mdltable_setup_error")
    })
    reg.finalizer(python, function(python) python$shim$close(), onexit = TRUE)
  }
  python$shim
}

# reticulate takes any pyproject.toml with a [tool] table, such as the checkout's, for Poetry's.
import_shim <- function() {
  withCallingHandlers(reticulate::import("mdltable.r.shim"), warning = function(condition) {
    if (grepl("appears to use Poetry", conditionMessage(condition))) invokeRestart("muffleWarning")
  })
}

abort <- function(message, class = NULL) {
  stop(errorCondition(message, class = c(class, "mdltable_error")))
}

refuse <- function(message) {
  abort(message, "mdltable_input_error")
}

check_choice <- function(argument, value, choices) {
  if (!is.character(value) || length(value) != 1 || !value %in% choices) {
    refuse(paste0("`", argument, "` must be one of ", toString(dQuote(choices, FALSE)), "."))
  }
}

# Without a seed of its own, a call follows set.seed().
chosen_seed <- function(seed) {
  seed %||% sample.int(.Machine$integer.max, 1)
}

#' Call any function of the Python package
#'
#' Whatever has no R function of its own is reached by its Python name. Arguments and values
#' convert as they do everywhere in this package.
#'
#' @param .name A method of the first argument (a result, or a table's `mdl` accessor), or a
#'   function of the package, such as `"simulate.manifolds"`.
#' @param ... Its arguments. A named vector or list is a mapping, `NULL` is `None`, and `I(x)`
#'   is a list even when `x` has one element.
#' @return The function's value, as a data frame, vector, list or result.
#' @examplesIf mdltable_available()
#' cells <- mdl_call("simulate.manifolds", sizes = c(50, 50), dimensions = c(1, 2))
#' dim(cells)
#' @export
mdl_call <- function(.name, ...) {
  forward(.name, list(...))
}

forward <- function(name, arguments, form = "value") {
  named <- is_named(arguments)
  call <- shim()$call
  reply <- call(name, send(unname(arguments[!named])), send(arguments[named]), form)
  for (text in reply$warnings) warning(warningCondition(text, class = "mdltable_warning"))
  if (!is.null(reply$error)) abort(reply$error, if (reply$input) "mdltable_input_error")
  receive(reply$value)
}

is_named <- function(arguments) {
  nzchar(names(arguments) %||% character(length(arguments)))
}
