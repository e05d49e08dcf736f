"""Every constant of the copying code, with its reason.

Those marked "fitted" were chosen on subsets of the real traditions with a known stemma.
benchmarks/stemma_designs.py varies them with each tradition left out in turn.
"""

from enum import IntEnum

import numpy as np


class Change(IntEnum):
    """What a scribe did to make a variant."""

    SUBSTITUTION = 0
    GARBLING = 1  # a near miss, from a word that the text has elsewhere to one that it lacks
    CORRECTION = 2  # the reverse
    SLIP = 3  # any other near miss
    OMISSION = 4
    ADDITION = 5
    LONG_OMISSION = 6
    LONG_ADDITION = 7
    CASE = 8
    PUNCTUATION = 9
    SPELLING = 10  # a change of letters that some scribes make again and again


# For each change: the one that undoes it; how often a variant arises again in the tradition; the
# chance that the next scribe mends it; and a count of imagined cases. The last three only start
# the learning. In hand-copied pairs of exemplar and copy, a scribe undid some 30% of slips and 10%
# of substitutions and one-word omissions, and omitted more often than added.
REVERSE, RECURRENCE, FRAGILITY, IMAGINED = map(
    np.array,
    zip(
        (Change.SUBSTITUTION, 0.1, 0.05, 1.0),
        (Change.CORRECTION, 0.2, 0.25, 2.0),
        (Change.GARBLING, 0.2, 0.05, 0.5),
        (Change.SLIP, 0.2, 0.15, 1.0),
        (Change.ADDITION, 0.2, 0.05, 2.0),
        (Change.OMISSION, 0.2, 0.1, 1.0),
        (Change.LONG_ADDITION, 0.05, 0.002, 2.0),  # no scribe can restore an omitted line
        (Change.LONG_OMISSION, 0.05, 0.02, 0.5),
        (Change.CASE, 0.5, 0.08, 1.0),
        (Change.PUNCTUATION, 0.5, 0.08, 1.0),
        (Change.SPELLING, 0.7, 0.08, 1.0),
        strict=True,
    ),
)
# How far the logs of recurrence and fragility may stray from those. The second is fitted: with
# more freedom, mending explains anything.
RECURRENCE_SPREAD, FRAGILITY_SPREAD = 1.0, 0.5

# --- Which changes are one event

# Two words are a near miss if they differ in at most this share of their letters.
NEAR = 1 / 3
# A gap of this many words is more than a scribe can supply from the sense.
LONG_GAP = 3
# A scribe's k changes of one type count as k ** (1 − HABIT) events. Fitted.
HABIT = 0.75
# A change of letters is a spelling if the same witnesses have it this often.
SPELLING_REPEATS = 3
# What a change of case or punctuation counts for: transcribers and printers make them too. Fitted.
ACCIDENTAL = 0.6
# Long texts repeat the same misfit, and do not settle it. So their evidence is tempered, towards
# this many events for each witness. Fitted.
MOST_EVENTS = 60.0
# In judging how readily a type of change recurs, its kind's mean counts as this many cases.
POOLING = 3.0

# --- Scribes. Rates are relative to the tradition's mean edge, and each set of values is a grid
# over which the code is summed.

LOG_RATES = np.arange(-6, 3.6, 1 / 6)
# The log of the usual rate of one copy, and how even the scribes are: the shape of the gamma
# distribution of their rates. Hand copies have about 3, and editions 0.5.
USUAL_RATES = np.arange(-2, 1.6, 0.25)
EVENNESS = np.array([8, 3.5, 2, 1, 0.5])
# Real scribes are seldom as even as the first, so it starts this many nats behind. Fitted.
EVEN_NATS = 1.5
# The share of scribes who are as uneven as the last, in any tradition.
WILD = 0.05
# The share of forks that are lost, from a chain of editions to a medieval tradition.
LOSS = np.array([0.02, 0.15, 0.3, 0.5, 0.7, 0.95])
# Lost copies can explain any data, so full survival starts this many nats ahead. Fitted.
SURVIVAL_NATS = 2.5
# The odds that two forks next to each other are one manuscript.
BUSHINESS = np.array([0.25, 0.7])
# A run of lost copies goes on with the chance √loss × `RUNS`, by evenness, up to so many
# generations. Only among even scribes is a long edge likelier a run than one careless copy. Fitted.
RUNS, MOST_GENERATIONS = np.array([0.6, 0.02, 0.02, 0.02, 0.02]), 6
# An edge without a copy still shows changes: the transcriber's, and chance agreements. Their log
# rate, relative to the edges around; how much less between two forks; and their gamma shape,
# which is under 1 so that fewer changes always speak for no copy. Fitted.
NOISE, FORK_NOISE, NOISE_SHAPE = np.array([-3.7, -2.7, -1.7]), -0.7, 0.7
# A witness's transcriber errs even where the edges around it are short: as if they were this long.
NOISE_FLOOR = 0.2
# A scribe who changes more also mends more, by this power. Fitted.
MENDING_POWER = 0.4

# --- The root

# The share of copies that go against the tradition's habits, as a reviser does, and its prior.
CONTRARY, CONTRARY_PRIOR = np.array([0.02, 0.2, 0.6]), np.array([0.1, 0.3, 0.6])
# In a tree that grew at random, the odds of an edge's two directions are the ratio of its sides.
# Chains of editions did not, so that ratio is taken to this power.
CENTRALITY = 0.5
# The odds of a root in a lost copy within an edge, if all forks are lost.
WITHIN_EDGE = 0.5
# The chance that all of this misleads. The oldest of a set of editions is an end of their chain,
# and its spellings look like errors. The root is then on any edge in proportion to its length, and
# `ENDS` times as likely on one that ends in a witness. Fitted.
MISLED, ENDS = 0.4, 3.0
# The cost of overruling the editor on which reading is original.
OVERRULING_NATS = 14.0

# --- Contamination

# The share of the text that comes from the second exemplar.
BORROWED = (0.2, 0.35, 0.5)
# How often a copy that goes in stretches chooses its exemplar afresh, in the whole text.
SWITCHES = 3.0
# A reading is borrowed if the second exemplar makes it this many times likelier.
SIDING = 3.0
# About this many witnesses would serve equally as a second exemplar; and what the first one costs
# beyond its name. Fitted: with less, chains of editions look contaminated.
NEIGHBOURHOOD, FIRST_MIXTURE_NATS = 4.5, 5.0

# --- Relatedness

# Related texts agree at this share, or more, of the loci at which unrelated ones would differ.
KINSHIP = 0.15
# With no more readings than this in all, they are symbols and not words.
SYMBOLS = 32
# A witness with under this share of the upper quartile witness's text is a fragment.
FRAGMENT = 0.2
# What each difference from a manuscript costs a fragment that is placed under it: about the log of
# the odds against a change at a locus.
DIFFERENCE_NATS = 3.0
# The odds that a fragment was copied from a given witness, and not from a given lost copy.
WITNESS_ODDS = 0.3
