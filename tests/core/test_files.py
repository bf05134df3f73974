"""Text as people save it."""

import pytest

from tests.support import data
from visgeo.files import read_text

WESTERN = ["Tür\nFenster\n", "café\nmaçã", "bœuf\n", "ÖL\nmaçã\nGröße", "0 0.5 0.5 0.1 0.1\n", "lat,lon\n48°,2°\n", ""]
OTHER = [
    "窓\nドア\n",
    "€",
    "Ã©",
    "id,reply\n1," + "█" * 900,
    "\x1b[0m ◁think▷ 🙂",
    "id,reply\n1,a\0b",
    "lat\tlon\n−23.5\t4\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be", "cp1252"])
def test_short_files_are_read_in_every_usual_encoding(tmp_path, encoding):
    is_marked_or_utf_8 = encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")
    for text in WESTERN + OTHER * is_marked_or_utf_8:
        saved = text.replace("\n", "\r\n").encode(encoding)
        assert read_text(data.write(tmp_path / "a.txt", saved)) == text


@pytest.mark.parametrize(("label", "code_page"), [("窗户", "gbk"), ("窓", "shift_jis"), ("окно", "windows-1251")])
def test_a_file_may_name_its_code_page(tmp_path, label, code_page):
    text = f"<annotation><name>{label}</name></annotation>"
    for encoding in (code_page, "utf-8"):
        assert read_text(data.write(tmp_path / "a.xml", text.encode(encoding)), code_page) == text


def test_bytes_that_are_no_text_are_refused_with_the_files_name(tmp_path):
    with pytest.raises(ValueError, match="a.txt: .* UTF-8"):
        read_text(data.write(tmp_path / "a.txt", "ドア、ベランダ。".encode("shift_jis")))
