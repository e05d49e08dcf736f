# With no repository set, R CMD check does not download a package index.
options(repos = character())
