"""How a simulated scribe copies a text."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from mdltable.arrays import Bools, Floats, Objects

# The share of a scribe's changes of each kind.
KINDS = {
    "slip": 0.38,
    "substitution": 0.15,
    "spelling": 0.22,
    "case": 0.06,
    "punctuation": 0.11,
    "omission": 0.08,
}
# A wrong word that makes sense is mended this often, relative to a slip.
SENSE_MENDING = 0.25
# The chance that an omission is a run, and the mean length of such a run.
RUN_CHANCE, RUN_LENGTH = 0.2, 6
LOCUS_SHAPE = 0.8
MARKS = ",.;"
LETTERS = "abcdefghilmnoprstuw"
RESPELLINGS = {"th": "þ", "ea": "ee", "ou": "ow", "i": "y", "v": "u", "c": "k", "w": "v", "s": "z"}


@dataclass(frozen=True, eq=False)
class Copy:
    """A text, and for each word what a scribe would mend it to, and how readily."""

    words: Objects
    sound: Objects
    glaring: Floats

    def blend(self, other: "Copy", taken: Bools) -> "Copy":
        """The same text, but with `other` at the loci `taken`."""
        return Copy(
            np.where(taken, other.words, self.words),
            np.where(taken, other.sound, self.sound),
            np.where(taken, other.glaring, self.glaring),
        )


class Scriptorium:
    """An original, and the loci at which its scribes tend to go wrong."""

    def __init__(self, n_loci: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.lexicon = files(__package__).joinpath("passage.txt").read_text("utf-8").split()
        further = rng.choice(self.lexicon, max(n_loci - len(self.lexicon), 0)).tolist()
        words = np.array([*self.lexicon[:n_loci], *further], dtype=object)
        self.original = Copy(words, words, np.zeros(n_loci))
        self.proneness = rng.gamma(LOCUS_SHAPE, 1 / LOCUS_SHAPE, n_loci)

    def copy(self, exemplar: Copy, error_rate: float, mending: float) -> Copy:
        """Mend some of the exemplar's faults, then change about `error_rate` of its words."""
        rng = self.rng
        mended = rng.random(len(exemplar.words)) < mending * exemplar.glaring
        words = np.where(mended, exemplar.sound, exemplar.words)
        sound, glaring = exemplar.sound.copy(), np.where(mended, 0.0, exemplar.glaring)
        changed = np.flatnonzero(rng.random(len(words)) < error_rate * self.proneness)
        habits = rng.dirichlet(30 * np.array([*KINDS.values()]))
        for locus, kind in zip(changed, rng.choice([*KINDS], len(changed), p=habits), strict=True):
            if kind == "omission":
                length = rng.geometric(1 / RUN_LENGTH) if rng.random() < RUN_CHANCE else 1
                words[locus : locus + length], glaring[locus : locus + length] = "", 0.0
            elif words[locus]:
                words[locus] = self._change(words[locus], kind)
                if kind in ("slip", "substitution"):
                    glaring[locus] = 1.0 if kind == "slip" else SENSE_MENDING
                elif not glaring[locus]:
                    sound[locus] = words[locus]
        return Copy(words, sound, glaring)

    def _change(self, word: str, kind: str) -> str:
        rng = self.rng
        letters = word.rstrip(MARKS)
        mark = word[len(letters) :]
        if kind == "punctuation":
            return letters if mark else letters + MARKS[rng.choice(3, p=[0.7, 0.2, 0.1])]
        if kind == "case":
            return word[0].swapcase() + word[1:]
        if kind == "substitution":
            return self.lexicon[rng.integers(len(self.lexicon))].rstrip(MARKS).lower() + mark
        if kind == "spelling":
            return _respell(letters) + mark
        place = rng.integers(len(letters))
        wrong = LETTERS[rng.integers(len(LETTERS))]
        return letters[:place] + wrong + letters[place + rng.integers(2) :] + mark


def _respell(word: str) -> str:
    """The word's other spelling, on which scribes hit independently."""
    for usual, other in RESPELLINGS.items():
        if usual in word:
            return word.replace(usual, other, 1)
        if other in word:
            return word.replace(other, usual, 1)
    return word[:-1] if word.endswith("e") and len(word) > 1 else word + "e"
