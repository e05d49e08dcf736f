"""The API's messages, with their Python keywords spelt as a command's options."""

import re

import click

_ASSIGNED = re.compile(r"(?<![\w'\"/])(\w+)=('[^']*'|True|False)?")
# A message also names an argument as the subject of a clause, or among those that it refuses.
_BARE = re.compile(
    r"""(?:^|(?<=other:\ ))\w+(?=:\ |\ (?:names|makes|runs|has|must|are)\ )
    | (?<=\(see\ )\w+(?=\))
    | (?<=cannot\ use\ )\w+(?:\ or\ \w+)*""",
    re.X,
)


def in_options(message: str, command: click.Command) -> str:
    """Here header=False becomes --no-header, and "families names" becomes "--families names"."""
    known = {option.name: option for option in command.params if isinstance(option, click.Option)}

    def spelt(word: str) -> str:
        return max(known[word].opts, key=len) if word in known else word

    def assigned(match: re.Match[str]) -> str:
        option, value = known.get(match[1]), match[2] or ""
        if option is None:
            return match[0]
        if value in ("True", "False") and option.secondary_opts:
            return spelt(match[1]) if value == "True" else option.secondary_opts[-1]
        return f"{spelt(match[1])} {value}".rstrip()

    message = _BARE.sub(lambda match: " ".join(map(spelt, match[0].split())), message)
    return _ASSIGNED.sub(assigned, message)
