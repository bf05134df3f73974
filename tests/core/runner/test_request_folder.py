"""visgeo requests -o FOLDER/, and the way back through its replies.csv."""

import csv
import io
import shlex

import pytest
from PIL import Image, PngImagePlugin

from tests.support import data
from tests.support.commands import visgeo
from tests.support.saved_runs import true_reply
from tests.support.scripted import BUILTIN, MAP, own_rows
from visgeo.benchmark import find
from visgeo.files import list_files

BOXES = "object-detection-vl"
COLUMNS = ["entry", "id", "prompt_file", "picture", "reply"]

pytestmark = pytest.mark.usefixtures("no_charts")


def read_sheet(folder):
    with (folder / "replies.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def save_sheet(folder, rows, encoding="utf-8", **dialect):
    with (folder / "replies.csv").open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def request(folder, *flags, suite=MAP, arguments=BUILTIN, status=0):
    """Returns the words of the command that scores the folder's replies."""
    printed = visgeo("requests", suite, "-a", arguments, "-o", f"{folder}/", *flags, status=status)
    return None if status else shlex.split(printed.splitlines()[-1])[1:]


def score(command, folder, *flags, status=0):
    """Returns the reward of each rollout, or None for an API error."""
    visgeo(*command, "-o", folder / "runs", *flags, status=status)
    return [None if row["completion"]["error"] else row["scores"]["reward"] for row in own_rows(folder)]


def example_of(row):
    return find(row["entry"]).examples(**BUILTIN, ids=[row["id"]])[0]


def own_pictures(folder, pictures):
    for name, content in pictures.items():
        data.write(folder / name, content)
        data.write((folder / name).with_suffix(".json"), [{"bbox_2d": [0, 0, 500, 500], "label": "cat"}])
    return {"source": folder, "evaluate_on": "all", "truth_format": "xyxy_1000"}


def test_the_folder_or_a_workbook_in_place_of_the_sheet_is_refused_with_the_way_out(tmp_path, capsys):
    *command, _ = request(tmp_path, "-n", 1)
    data.write(tmp_path / "replies.XLSX", b"PK\x03\x04\x14\x00\x81")
    for path, way_out in ((tmp_path, str(tmp_path / "replies.csv")), (tmp_path / "replies.XLSX", "Save it as CSV")):
        visgeo(*command, path, "-o", tmp_path / "runs", status=1)
        assert way_out in capsys.readouterr().err


def test_a_folder_holds_what_a_model_gets_and_its_sheet_comes_back(tmp_path):
    command = request(tmp_path, "-n", 2, suite="smoke")
    rows = read_sheet(tmp_path)
    assert len(rows) == 6 and list(rows[0]) == COLUMNS and not any(row["reply"] for row in rows)
    assert len(list_files(tmp_path)) == 6 + 4 + 1
    for row in rows:
        example = example_of(row)
        assert (tmp_path / row["prompt_file"]).read_text(encoding="utf-8") == example.question.text
        assert ((tmp_path / row["picture"]).read_bytes() if row["picture"] else None) == example.image_bytes
        row["reply"] = true_reply(example)
    save_sheet(tmp_path, rows)
    assert score(command, tmp_path) == [1] * 6


def test_a_folder_that_exists_needs_no_slash_and_keeps_its_other_files(tmp_path):
    mine = data.write(tmp_path / "prompts/mine.txt", "mine")
    visgeo("requests", MAP, "-a", BUILTIN | {"system_prompt": "Be brief."}, "-n", 1, "-o", tmp_path)
    (row,) = read_sheet(tmp_path)
    prompt = (tmp_path / row["prompt_file"]).read_text(encoding="utf-8")
    assert prompt == "Be brief.\n\n" + example_of(row).question.text and mine.exists()


def test_batch_input_needs_a_model_and_a_file_is_no_folder(tmp_path, capsys):
    visgeo("requests", MAP, "-o", tmp_path / "requests.jsonl", status=1)
    assert "Give one with -m" in capsys.readouterr().err
    request(data.write(tmp_path / "file", "mine"), status=1)
    assert "is a file" in capsys.readouterr().err


@pytest.mark.parametrize(
    "saved_as",
    [
        {"encoding": "utf-8-sig", "delimiter": ";"},
        {"encoding": "cp1252", "quoting": csv.QUOTE_ALL, "lineterminator": "\n"},
        {"encoding": "utf-16", "delimiter": "\t"},
    ],
)
def test_blank_replies_are_missing_until_they_are_filled_in(tmp_path, saved_as):
    command = request(tmp_path, "-n", 2, "-r", 2)
    rows = read_sheet(tmp_path)
    assert len(rows) == 4 and len(list_files(tmp_path / "prompts")) == 2
    replies = [f'At 4° N; "so",\n\n# Answer\n{example_of(row).answer}' for row in rows]
    rows[1]["reply"], rows[2]["reply"] = replies[1], " \n"
    save_sheet(tmp_path, rows, **saved_as)
    rewards = score(command, tmp_path)
    assert (rewards.count(1), rewards.count(None)) == (1, 3)
    save_sheet(tmp_path, [row | {"reply": reply} for row, reply in zip(rows, replies, strict=True)][::-1], **saved_as)
    assert score(command, tmp_path) == [1] * 4


def test_an_empty_reply_in_another_csv_still_scores_0(tmp_path):
    command = request(tmp_path, "-n", 1)
    save_sheet(tmp_path, [{"id": read_sheet(tmp_path)[0]["id"], "reply": ""}])
    assert score(command, tmp_path) == [0]


def test_replies_to_other_prompts_are_refused(tmp_path, capsys):
    command = request(tmp_path, "-n", 2)
    first, second = (row | {"reply": "1"} for row in read_sheet(tmp_path))
    save_sheet(tmp_path, [first, second])
    assert score(command, tmp_path, "-a", BUILTIN | {"system_prompt": "Guess."}, status=1) == []
    assert "replies.csv:2: the prompt file was written with other arguments" in capsys.readouterr().err
    save_sheet(tmp_path, [first | {"id": second["id"]}, second | {"id": first["id"]}])
    assert score(command, tmp_path, status=1) == []


def test_the_order_of_rows_does_not_tell_land_from_water(tmp_path):
    """In the split's own order, land comes at an even pace, and so never twice in a row."""
    request(tmp_path, "-n", 120)
    truths = {example.id: str(example.truth) for example in find(MAP).examples(**BUILTIN)[:120]}
    assert "11" not in "".join(truths.values())
    assert "".join(truths[row["id"]] for row in read_sheet(tmp_path)).count("11") > 4


def test_the_folder_is_the_same_whatever_the_truth_is(tmp_path):
    arguments = own_pictures(tmp_path / "data", {"one-cat.png": data.circles()})
    request(tmp_path / "first", suite=BOXES, arguments=arguments)
    data.write(tmp_path / "data/one-cat.json", [{"bbox_2d": [500, 500, 900, 900], "label": "cat"}])
    request(tmp_path / "second", suite=BOXES, arguments=arguments)
    first, second = (
        {path.name: path.read_bytes() for path in list_files(tmp_path / name)} for name in ("first", "second")
    )
    assert first == second and "cat" not in "".join(first)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_picture_loses_its_metadata_and_keeps_its_pixels(tmp_path, suffix):
    text, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    text.add_text("labels", "the answer")
    picture = Image.radial_gradient("L").convert("RGB").resize((224, 224))
    picture.save(buffer, {"png": "PNG", "jpg": "JPEG"}[suffix], pnginfo=text, comment="the answer")
    arguments = {"source": tmp_path / "data"}
    data.write(tmp_path / f"data/a.{suffix}", buffer.getvalue())
    data.write(tmp_path / "data/a.json", {"tree": [[0, 1]]})
    (example,) = find("curvebench-hard").examples(**arguments)
    request(tmp_path / "out", suite="curvebench-hard", arguments=arguments)
    (written,) = list_files(tmp_path / "out/pictures")
    assert b"the answer" in example.image_bytes and b"the answer" not in written.read_bytes()
    assert Image.open(written).tobytes() == example.image.tobytes()


def test_odd_ids_stay_text_and_find_their_way_back(tmp_path):
    names = ["=1+1", "@a", "'quoted", " spaced", "two\nlines", 'a;b,"c"', "Tür/窓", "# a", "-A1", "+a"]
    arguments = own_pictures(tmp_path / "data", {f"{name}.png": data.circles() for name in names})
    suite = data.write(tmp_path / "suite.toml", f'[[eval]]\nid = "{BOXES}"\nname = "=2024"')
    command = request(tmp_path / "out", suite=suite, arguments=arguments)
    rows = read_sheet(tmp_path / "out")
    assert (tmp_path / "out/replies.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert all(row["entry"] == "'=2024" and row["id"][0] not in "=+-@ " and "\n" not in row["id"] for row in rows)
    answer = find(BOXES).examples(**arguments)[0].answer
    save_sheet(tmp_path / "out", [row | {"reply": answer} for row in rows])
    assert score(command, tmp_path) == [1] * len(names)


def test_ids_that_a_spreadsheet_saved_as_numbers_are_found_by_their_prompt_files(tmp_path, capsys):
    command = request(tmp_path, "-n", 4)
    rows = read_sheet(tmp_path)
    assert {row["id"] for row in rows} == {example.id for example in find(MAP).examples(**BUILTIN)[:4]}
    saved = [row | {"id": row["id"].replace(",", "."), "reply": true_reply(example_of(row))} for row in rows]
    save_sheet(tmp_path, [saved[0] | {"prompt_file": "prompts/001-00000000.txt"}])
    assert score(command, tmp_path, status=1) == [] and "unknown id" in capsys.readouterr().err
    save_sheet(tmp_path, saved)
    assert score(command, tmp_path) == [1] * 4


def test_a_reply_that_a_spreadsheet_took_for_a_formula_is_missing_and_not_wrong(tmp_path):
    command = request(tmp_path, "-n", 4)
    rows = read_sheet(tmp_path)
    replies = ["#NAME?", "#ERROR!", "Err:508", "# Answer\n" + true_reply(example_of(rows[3]))]
    save_sheet(tmp_path, [row | {"reply": reply} for row, reply in zip(rows, replies, strict=True)])
    rewards = score(command, tmp_path)
    assert (rewards.count(None), rewards.count(1)) == (3, 1)


def test_a_reply_that_spread_over_several_rows_is_refused(tmp_path, capsys):
    command = request(tmp_path, "-n", 1)
    (row,) = read_sheet(tmp_path)
    save_sheet(tmp_path, [row | {"reply": "Let me think."}, dict.fromkeys(row, "") | {"reply": "1"}])
    assert score(command, tmp_path, status=1) == []
    assert "replies.csv:3: the row has no id. A pasted reply may have spread" in capsys.readouterr().err


def test_a_blank_sheet_is_replaced_with_its_files(tmp_path):
    request(tmp_path, "-n", 3, suite=BOXES)
    request(tmp_path, "-n", 2)
    listed = {tmp_path / row["prompt_file"] for row in read_sheet(tmp_path)}
    assert set(list_files(tmp_path)) == listed | {tmp_path / "replies.csv"} and len(listed) == 2


@pytest.mark.parametrize("change", [{"reply": "0"}, {"notes": "ask again"}, {"prompt_file": ""}, "my own text"])
def test_a_sheet_that_holds_any_work_is_never_overwritten(tmp_path, capsys, change):
    request(tmp_path, "-n", 1)
    if isinstance(change, str):
        data.write(tmp_path / "replies.csv", change)
    else:
        save_sheet(tmp_path, [read_sheet(tmp_path)[0] | change], delimiter=";")
    before = {path: path.read_bytes() for path in list_files(tmp_path)}
    request(tmp_path, "-n", 2, status=1)
    assert "never overwritten" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in list_files(tmp_path)}
