library(testthat)
library(mdltable)

test_check("mdltable")
