"""Reads XML as people save it, and never expands an entity."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from visgeo.errors import VisgeoError
from visgeo.files import decode_text, read_bytes

_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")
_ENCODING = re.compile(
    rb"""encoding=["'](gbk|gb2312|gb18030|big5|shift_jis|euc-kr|(?:windows-|cp)125\d|iso-8859-[2-9])["']""", re.I
)


def parse(path: Path) -> Any:
    """The root element of the file `path`."""
    raw = read_bytes(path)
    declared = _ENCODING.search(raw[:100])
    # The declared encoding is often left over from before the file was saved again.
    text = _DECLARATION.sub(r"\1", decode_text(raw, declared[1].decode() if declared else "cp1252"))
    if "<!ENTITY" in text:
        raise VisgeoError(f"{path}: XML entities are not expanded. Remove the DOCTYPE and write the values out.")
    try:
        return etree.fromstring(text, etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False))
    except (etree.XMLSyntaxError, ValueError) as error:
        raise VisgeoError(f"{path}:{getattr(error, 'lineno', 1)}: not valid XML ({error}). Fix it.") from None


def children(element: Any, name: str) -> list[Any]:
    """Direct ones only: an object's parts have names and boxes of their own."""
    return [child for child in element if isinstance(child.tag, str) and child.tag.rpartition("}")[2].lower() == name]


def text_of(element: Any, *steps: str) -> str | None:
    """The text of the descendant that the tags `steps` lead to."""
    for step in steps:
        if not (found := children(element, step)):
            return None
        element = found[0]
    return "".join(element.itertext()).strip()
