"""How hard the search works. Nothing here bears on a stemma's bits."""

# Rounds of fitting. The first and last leave the tree as it is.
ROUNDS = 4
# Rounds of the parsimony ratchet; or, in its place, the most batches that parsimony sees.
JOLTS, BATCHES = 8, 5
# Parsimony cannot weigh edges, so it leans harder than the code on the changes that seldom recur:
# their price is taken to this power.
SHARPNESS = 1.5
# A move must gain this many nats, lest the search go round in circles.
LEAST_GAIN = 0.5

# The loci are resampled in stretches of this many, since neighbours are not independent.
STRETCH = 4
# Each chain of replicates starts from the fitted stemma, and has this many.
CHAIN = 4
# The replicates for a stemma whose every edge is sure, and how many more if each is a toss-up.
SURE_REPLICATES, DOUBTFUL_REPLICATES = 48, 400
# There are fewer, down to the first figure, if their edges × patterns would exceed the second.
FEWEST_REPLICATES, WORK = 16, 2.7e7
# The stemmata drawn from all replicates together; fewer, if they would have more edges than this.
DRAWS, MOST_EDGES = 256, 60_000

# The triples of witnesses on which a stemma is compared with the draws, and what a copy more or
# fewer must gain for each triple that it bears on.
TRIPLES, WORTH = 6000, 0.06
# An edge is a polytomy under the first support, and is drawn over the second. Between
# sequences, which part two at a time, it is drawn over the first.
NO_EVIDENCE, CLEAR = 0.15, 0.8

# The rounds of seeking second exemplars, with a new fit after each. A collation of several
# batches gets one.
MIXING_ROUNDS = 3
# Copies are tried, the likeliest first, until so many have none: at least `PATIENCE`, and more
# while their nodes × patterns stay within `SUSPECT_WORK`.
PATIENCE, SUSPECT_WORK = 4, 500_000
# An edge is tried if it has this chance of holding a copy.
COPIED = 0.3
# For each copy, the manuscripts that are tried as its exemplar, and again as its second.
LENDERS = 5
