"""How a simulated scribe copies a text."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats, Ints, Objects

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
OMITTED_PER_CHANGE = KINDS["omission"] * (1 + RUN_CHANCE * (RUN_LENGTH - 1))
# Of the acts on neighbouring words, this share are transpositions. The rest reword a phrase.
TRANSPOSING, LONGEST_PHRASE = 0.5, 4
# A scribe with a habit keeps to it in this share of the words that it concerns.
CONSISTENCY = 0.9
LOCUS_SHAPE = 0.8
MARKS = ",.;"
# The shares of these marks, added up.
MARK_SHARES = np.array([0.7, 0.9, 1.0])
LETTERS = "abcdefghilmnoprstuw"
RESPELLINGS = {"th": "þ", "ea": "ee", "ou": "ow", "i": "y", "v": "u", "c": "k", "w": "v", "s": "z"}


@dataclass(frozen=True)
class Manners:
    """What copyists do besides changing single words; see `tradition`. 0 turns each one off."""

    chain: float = 0.0
    extremes: float = 0.0
    transcription: float = 0.0
    additions: float = 0.0
    restoring: float = 0.0
    neighbours: float = 0.0
    habits: float = 0.0


# Two are measured, on five hand-copied pairs of exemplar and copy. Words added were 0.1 to 0.7 of
# those omitted. Scribes undid 12 of 40 slips and 9 of 25 one-word omissions, but only 1 of 9
# outside Heinrichi. The rest are set by judgement, so that twenty witnesses show some of each.
REALISTIC = Manners(
    chain=0.2,
    extremes=0.25,
    transcription=0.003,
    additions=0.45,
    restoring=0.75,
    neighbours=0.1,
    habits=0.15,
)


@dataclass(frozen=True, eq=False)
class Copy:
    """A text, and for each word what a scribe would mend it to, how readily, and any addition."""

    words: Objects
    sound: Objects
    glaring: Floats
    added: Objects

    def blend(self, other: "Copy", taken: Bools) -> "Copy":
        """The same text, but with `other` at the loci `taken`."""
        return Copy(
            np.where(taken, other.words, self.words),
            np.where(taken, other.sound, self.sound),
            np.where(taken, other.glaring, self.glaring),
            np.where(taken, other.added, self.added),
        )


class Scriptorium:
    """An original, and the loci at which its scribes tend to go wrong."""

    def __init__(self, n_loci: int, manners: Manners, rng: np.random.Generator) -> None:
        self.manners, self.rng = manners, rng
        self.lexicon = files(__package__).joinpath("passage.txt").read_text("utf-8").split()
        further = rng.choice(self.lexicon, max(n_loci - len(self.lexicon), 0)).tolist()
        words = np.array([*self.lexicon[:n_loci], *further], dtype=object)
        self.original = Copy(words, words, np.zeros(n_loci), np.full(n_loci, "", dtype=object))
        self.proneness = rng.gamma(LOCUS_SHAPE, 1 / LOCUS_SHAPE, n_loci)

    def copy(self, exemplar: Copy, error_rate: float, mending: float) -> Copy:
        """Mend some of the exemplar's faults, then change about `error_rate` of its words."""
        manners = self.manners
        mended = self.rng.random(len(exemplar.words)) < mending * exemplar.glaring
        copy = Copy(
            np.where(mended, exemplar.sound, exemplar.words),
            exemplar.sound.copy(),
            np.where(mended, 0.0, exemplar.glaring),
            exemplar.added.copy(),
        )
        self._change_words(copy, error_rate * (1 - manners.neighbours))
        if manners.neighbours:
            self._change_phrases(copy, error_rate * manners.neighbours)
        if manners.additions:
            rate = error_rate * (1 - manners.neighbours) * OMITTED_PER_CHANGE * manners.additions
            for locus in self._places(rate):
                copy.added[locus] = self._any_word()
        if manners.habits:
            for habit in (self._any_spelling(), lambda word: word.rstrip(MARKS), str.lower):
                if self.rng.random() < manners.habits:
                    copy = self._throughout(copy, habit)
        return copy

    def transcribe(self, words: Objects) -> Objects:
        """The words as a modern transcriber gives them, with slips that are in no manuscript."""
        words = words.copy()
        for locus in np.flatnonzero(self.rng.random(len(words)) < self.manners.transcription):
            if words[locus]:
                words[locus] = self._change(words[locus], "slip")
        return words

    def _places(self, rate: float) -> Ints:
        prone = self.rng.random(len(self.proneness)) < rate * self.proneness
        return np.flatnonzero(prone)

    def _change_words(self, copy: Copy, rate: float) -> None:
        rng, words, glaring = self.rng, copy.words, copy.glaring
        changed = self._places(rate)
        leaning = rng.dirichlet(30 * np.array([*KINDS.values()]))
        kinds = rng.choice([*KINDS], len(changed), p=leaning).tolist()
        for locus, kind in zip(changed.tolist(), kinds, strict=True):
            if kind == "omission":
                length = rng.geometric(1 / RUN_LENGTH) if rng.random() < RUN_CHANCE else 1
                # A scribe may guess one missing word, but never a line.
                glaring[locus : locus + length] = (
                    self.manners.restoring if length == 1 and words[locus] else 0.0
                )
                words[locus : locus + length] = copy.added[locus : locus + length - 1] = ""
            elif words[locus]:
                words[locus] = self._change(words[locus], kind)
                if kind in ("slip", "substitution"):
                    glaring[locus] = 1.0 if kind == "slip" else SENSE_MENDING
                elif not glaring[locus]:
                    copy.sound[locus] = words[locus]

    def _change_phrases(self, copy: Copy, rate: float) -> None:
        """Transpose or reword neighbouring words. The result makes sense, so nobody mends it."""
        for locus in self._places(rate):
            if self.rng.random() < TRANSPOSING:
                phrase = slice(locus, locus + 2)
                if all(copy.words[phrase]):
                    for part in (copy.words, copy.sound, copy.glaring):
                        part[phrase] = part[phrase][::-1].copy()
            else:
                phrase = slice(locus, locus + self.rng.integers(2, LONGEST_PHRASE + 1))
                reworded = [word and self._any_word() for word in copy.words[phrase]]
                copy.words[phrase], copy.sound[phrase], copy.glaring[phrase] = reworded, reworded, 0

    def _throughout(self, copy: Copy, habit: Callable[[str], str]) -> Copy:
        """The copy with a habit applied to nearly every word, and to what it would be mended to."""
        both = np.stack([copy.words, copy.sound])
        numbers, distinct = pd.factorize(both.ravel())
        changed = np.array([*map(habit, distinct)], dtype=object)[numbers].reshape(both.shape)
        words, sound = np.where(self.rng.random(both.shape[1]) < CONSISTENCY, changed, both)
        return replace(copy, words=words, sound=sound)

    def _any_spelling(self) -> Callable[[str], str]:
        old, new = [*RESPELLINGS.items()][self.rng.integers(len(RESPELLINGS))]
        if self.rng.random() < 0.5:
            old, new = new, old
        return lambda word: word.replace(old, new)

    def _any_word(self) -> str:
        return self.lexicon[self.rng.integers(len(self.lexicon))].rstrip(MARKS).lower()

    def _change(self, word: str, kind: str) -> str:
        rng = self.rng
        letters = word.rstrip(MARKS)
        mark = word[len(letters) :]
        if kind == "punctuation":
            return letters if mark else letters + MARKS[MARK_SHARES.searchsorted(rng.random())]
        if kind == "case":
            return word[0].swapcase() + word[1:]
        if kind == "substitution":
            return self._any_word() + mark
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
