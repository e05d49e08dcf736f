"""Parsing XML with no outside entities, no network, and a bounded depth."""

import re
from typing import TYPE_CHECKING, TypeAlias

from mdltable import limits
from mdltable.errors import InputError, LimitError
from mdltable.readers.file import File

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def parse_xml(file: File) -> Element:
    """The root element, without comments, and with no namespace on any tag."""
    from lxml import etree

    # The tree takes ten times the file's size, so the loci are counted in the text.
    n_loci = sum(file.text.count(start) for start in ("<app ", "<app>", "<row>"))
    limits.check_limit(file, n_loci, limits.LOCI, "loci")
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        root = etree.fromstring(file.text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        if re.search("depth|amplification", error.msg):
            raise LimitError(
                f"{file} nests deeper than the limit of {limits.XML_DEPTH} elements, or its "
                "entities unpack to too much. Simplify it."
            ) from error
        raise InputError(
            f"{file} is not well-formed XML: {error.msg}. Mend it there. Entities must be "
            "defined in the file itself."
        ) from error
    depth = 0
    for event, element in etree.iterwalk(root, ("start", "end")):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
        depth += 1 if event == "start" else -1
        if depth > limits.XML_DEPTH:
            limits.check_limit(file, depth, limits.XML_DEPTH, "or more levels of depth")
    return root
