"""Reads XML as people save it, and never expands an entity."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from visgeo.errors import VisgeoError
from visgeo.files import read_bytes, read_text

_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")
_COMMENT_OR_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w+:)?(\w+)", re.S)
_ENCODING = re.compile(
    rb"""encoding=["'](gbk|gb2312|gb18030|big5|shift_jis|euc-kr|(?:windows-|cp)125\d|iso-8859-[2-9])["']""", re.I
)


def _text_of(path: Path) -> str:
    """The declared encoding is only one choice, as it is often left over from before the file was saved again."""
    declared = _ENCODING.search(read_bytes(path)[:100])
    return read_text(path, declared[1].decode()) if declared else read_text(path)


def parse(path: Path) -> Any:
    """Parses the file `path` and returns its root element. A file that declares entities is refused."""
    text = _DECLARATION.sub(r"\1", _text_of(path))
    if "<!ENTITY" in text:
        raise VisgeoError(f"{path}: XML entities are not expanded. Remove the DOCTYPE and write the values out.")
    try:
        return etree.fromstring(text, etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False))
    except (etree.XMLSyntaxError, ValueError) as error:
        raise VisgeoError(f"{path}:{getattr(error, 'lineno', 1)}: not valid XML ({error}). Fix it.") from None


def root_tag(path: Path) -> str:
    """Returns the first tag of the file `path` in lower case, even if the rest is not valid."""
    for match in _COMMENT_OR_TAG.finditer(_text_of(path)):
        if match[1]:
            return match[1].lower()
    return ""


def tag_of(element: Any) -> str:
    """Returns the element's tag in lower case, without its namespace. A comment has the empty tag."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def children(element: Any, name: str) -> list[Any]:
    """Returns the direct children with the tag `name`.

    Deeper ones are left out, as an object's parts have names and boxes of their own.
    """
    return [child for child in element if tag_of(child) == name]


def text_of(element: Any, *steps: str) -> str | None:
    """Returns the text of the descendant that the tags `steps` lead to, or None if there is none."""
    for step in steps:
        matching = children(element, step)
        if not matching:
            return None
        element = matching[0]
    return "".join(element.itertext()).strip()
