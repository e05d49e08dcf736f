# Calls without a seed follow R's generator.
set.seed(1)
