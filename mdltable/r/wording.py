"""Python's messages in R's words."""

import re

from mdltable.errors import MdltableError

# Quoted text is the user's own, or a value that R spells alike. An apostrophe opens no quote.
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)""")
# Stands for each quoted text while the rest is reworded.
_HELD = "\0"
_ITEM = rf"(?:{_HELD}|-?[\d.]+|None|True|False)"
_WORDS = {
    rf"In the mdltable checkout, run: pip install {_HELD}": (
        f"Add it to the extras of install_mdltable(), or pip install {_HELD}"
    ),
    rf"\bset_index\({_HELD}\)": f"tibble::column_to_rownames({_HELD})",
    r"\bread_bytes\(\)": "readBin()",
    r"\b(?:\w+\.)?mdl\.cluster\b": "cluster_cells",
    r"(?<![\w.])cluster\(": "cluster_cells(",
    r"\b(?:\w+\.)?(save|load)\(": r"\1_result(",
    r"\b(?:\w+\.)?mdl\.simulate\.": "simulate_",
    r"\b(?:(?:\w+\.)?mdl|fit|stemma)\.(?=\w+\()": "",
    rf"\[({_ITEM}(?:, {_ITEM})*)\]": r"c(\1)",
    rf"(?<==)\(({_ITEM}(?:, {_ITEM})+)\)": r"c(\1)",
    r"\{([^{}]*: [^{}]*)\}": lambda match: f"list({match[1].replace(': ', ' = ')})",
    r"\bNone(?:Type)?\b": "NULL",
    r"\bTrue\b": "TRUE",
    r"\bFalse\b": "FALSE",
    r"\b(?:nan|nulls?)\b": "NA",
    r"\bhas shape \((\d+),\)": r"has length \1",
    r"\bmust map each (\w+) to\b": r"must be a named vector that gives each \1",
    r"\(earliest, latest\)": "c(earliest, latest)",
    r"\bnot str\b": "not text",
    r"\bDataFrame\b": "data frame",
    r"\b(?:Series|dict|mapping)\b": "named vector",
    r"\bin the index\b": "in the row names",
    r"(?<=\w)=(?=[^\s=,.;)])": " = ",
    r"\b(\w+)=(?=[\s,.;)]|$)": r"`\1`",
}


def in_r(message: str) -> str:
    """A message with R's names for functions and values."""
    quoted = iter(_QUOTED.findall(message))
    text = _QUOTED.sub(_HELD, message)
    for pattern, words in _WORDS.items():
        text = re.sub(pattern, words, text)  # type: ignore[call-overload]
    return re.sub(_HELD, lambda _: next(quoted, ""), text)


def error_in_r(error: Exception) -> str:
    """The message of an error, for R's user."""
    if isinstance(error, MdltableError):
        return in_r(str(error))
    if unknown := re.search(r"unexpected keyword argument '(.*?)'", str(error)):
        return f"There is no argument `{unknown[1]}`. The function's help page lists its arguments."
    if absent := re.search(r"missing \d+ required .*? '(.*?)'", str(error)):
        return f"The argument `{absent[1]}` is missing, with no default."
    return in_r(f"{type(error).__name__}: {error}")
