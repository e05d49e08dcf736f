"""The words and marks of a file, for the small grammars of DOT, Newick and NEXUS."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from mdltable.errors import InputError
from mdltable.readers.file import File

# Parent, child, and the kind if the file gives one.
Edge = tuple[str, str, str | None]


class Token(NamedTuple):
    """`kind` is "bare" or "quoted" for a word, "" at the end, and otherwise the mark itself."""

    kind: str
    text: str
    offset: int


class Tokens:
    """The tokens of a file in `language`, taken from the front."""

    def __init__(self, file: File, language: str, tokens: Iterable[Token]) -> None:
        self.file, self.language = file, language
        self._rest = chain(tokens, repeat(Token("", "", len(file.text.rstrip()))))
        self.next = next(self._rest)

    def _advance(self) -> Token:
        taken, self.next = self.next, next(self._rest)
        return taken

    def take(self, *kinds: str) -> Token | None:
        """Take the next token if it is of one of these kinds."""
        return self._advance() if self.next.kind in kinds else None

    def word(self) -> Token | None:
        """Take the next token if it is a word."""
        return self.take("bare", "quoted")

    def keyword(self, *words: str) -> str | None:
        """Take the next token if it is one of these words, in any case."""
        found = self.next.kind == "bare" and self.next.text.lower() in words
        return self._advance().text.lower() if found else None

    def need(self, mark: str) -> None:
        """Take a mark that must come next."""
        if not self.take(mark):
            raise self.fault(repr(mark))

    def need_word(self) -> str:
        """Take a word that must come next."""
        if not (token := self.word()):
            raise self.fault("a name")
        return token.text

    def skip_past(self, mark: str) -> None:
        """Take everything up to a mark that must come, and the mark."""
        while self.next.kind not in (mark, ""):
            self._advance()
        self.need(mark)

    def fault(self, expected: str) -> InputError:
        """The error for finding something else."""
        line = self.file.text.count("\n", 0, self.next.offset) + 1
        found = repr(self.next.text[:40]) if self.next.kind else "the end of the file"
        return InputError(
            f"{self.file}, line {line}: {self.language} needs {expected} here, not {found}. "
            "Check its brackets, and put quotes round names that hold spaces or punctuation."
        )


def token_of(match: re.Match[str], text: str | None = None) -> Token:
    """The token that a match stands for, by the name of its group: bare, quoted or mark."""
    kind = match[0] if match.lastgroup == "mark" else str(match.lastgroup)
    return Token(kind, match[0] if text is None else text, match.start())


class Taxa:
    """Names as NEXUS matches them: case does not count, and an underscore is a space."""

    def __init__(self) -> None:
        self._exact: dict[str, str] = {}
        self._folded: dict[str, str] = {}

    @classmethod
    def declared(cls, labels: Sequence[str]) -> "Taxa":
        """The taxa of a TAXLABELS command, each known by its label or else by its number."""
        taxa = cls()
        for key, label in [*enumerate(labels, 1), *zip(labels, labels, strict=True)]:
            taxa.add(str(key), label)
        return taxa

    def add(self, key: str, name: str) -> None:
        """Let `key` stand for `name`."""
        self._exact[key] = self._folded[key.replace("_", " ").casefold()] = name

    def name(self, key: str) -> str:
        """What `key` stands for, or else itself. Sigla that differ only in case stay apart."""
        return self._exact.get(key) or self._folded.get(key.replace("_", " ").casefold(), key)


def unquoted(word: str) -> str:
    """A quoted word of Newick or NEXUS, within which its own quotation mark is doubled."""
    return word[1:-1].replace(2 * word[0], word[0])
