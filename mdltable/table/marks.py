"""The marks that editors write in a cell for a lacuna or an omission. Case does not count."""

# Bare "lac" and "om" are words, in Latin and in Sanskrit.
LACUNA_MARKS = (
    *("#LACUNA#", "?", "lac.", "[lac]", "[lac.]", "(lac.)", "[lacuna]", "<lacuna>"),
    *("[...]", "[…]", "[?]", "#N/A"),
)
OMISSION_MARKS = ("om.", "[om]", "[om.]", "(om.)", "<om>", "omit.", "[omitted]", "#OMISSION#")

# Opens the comment in which our NEXUS keeps what its symbols and names stand for.
NEXUS_KEY = "[mdltable key"
