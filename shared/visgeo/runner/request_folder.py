"""Writes a suite's requests as a folder of prompts and pictures, for a chat app or a person to answer."""

import hashlib
import io
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from visgeo import images
from visgeo.errors import VisgeoError, log
from visgeo.examples import Example
from visgeo.files import read_text, write_file
from visgeo.models.base import Task
from visgeo.models.replies import sheet
from visgeo.models.replies.custom_ids import prompt_hash
from visgeo.models.replies.rows import csv_records
from visgeo.runner.prefetch import Prefetcher
from visgeo.sampling import digest

_FEWEST_DIGITS = 3
# What Pillow reports of a file that holds only a picture.
_PLAIN_INFO = frozenset({"jfif", "jfif_version", "jfif_unit", "jfif_density", "dpi", "progressive", "progression"})


def _files_of_blank_sheet(path: Path) -> set[str]:
    """The files that an earlier command listed in the sheet `path`. Raises if replacing it would lose anything."""
    if not path.exists():
        return set()
    refusal = VisgeoError(f"{path} holds replies or other work, and is never overwritten. Name another folder.")
    try:
        records = [record for _, record in csv_records(path, read_text(path))]
    except VisgeoError:
        raise refusal from None
    files: set[str] = set()
    for record in records:
        filled = {column for column, cell in record.items() if cell.strip()}
        if "prompt_file" not in filled or not filled <= set(sheet.SheetRow._fields) - {"reply"}:
            raise refusal
        files.update(filter(sheet.hash_in, (record["prompt_file"], record.get("picture", ""))))
    return files


def _shuffled(task: Task) -> list[int]:
    """A split keeps its kinds of answer in even shares, so an example's place in it hints at its answer."""
    split = task.examples.split
    return sorted(range(split.count), key=lambda index: digest("request folder", split.id_at(index)))


def _without_metadata(encoded: bytes) -> bytes:
    """A user's file may carry its labels in a comment. Such a picture is encoded again from its pixels."""
    with Image.open(io.BytesIO(encoded)) as image:
        image.load()  # a PNG's text may stand behind its pixels
        has_segments = any(name != "APP0" for name, _ in getattr(image, "applist", ()))
        if image.info.keys() <= _PLAIN_INFO and not has_segments and not getattr(image, "private_chunks", ()):
            return encoded
        return images.encode(Image.frombytes(image.mode, image.size, image.tobytes()))


def _write_picture(example: Example, folder: Path, stem: str) -> str:
    """Returns the file's name, which is empty if the example has no picture."""
    encoded = example.image_bytes
    if encoded is None:
        return ""
    encoded = _without_metadata(encoded)
    suffix = "png" if encoded.startswith(b"\x89PNG") else "jpg"
    name = f"pictures/{stem}.{suffix}"
    write_file(folder / name, encoded)
    return name


def _write_shot_picture(shot: Example, folder: Path) -> str:
    return _write_picture(shot, folder, f"shot-{hashlib.sha256(shot.image_bytes or b'').hexdigest()[:8]}")


def _solved_examples(example: Example, picture_of: Callable[[Example], str]) -> list[str]:
    """The paragraphs that stand for the earlier turns of `example`, each of which names its picture's file."""
    paragraphs = []
    for number, shot in enumerate(example.shots, 1):
        picture = picture_of(shot)
        about = f", about the picture {Path(picture).name}" if picture else ""
        paragraphs += [f"Solved example {number}{about}:", shot.question.text, f"Its answer:\n{shot.shown_answer}"]
    if paragraphs:
        about = ", about the last picture" if example.question.picture else ""
        paragraphs.append(f"Now the question{about}:")
    return paragraphs


def _write_prompt(example: Example, folder: Path, stem: str, solved: Sequence[str]) -> str:
    """Returns the file's name. A chat app takes no system message or earlier turns, so these stand at the top."""
    name = f"prompts/{stem}.txt"
    *system, question = [message["content"] for message in example.text_messages()]
    write_file(folder / name, "\n\n".join([*system, *solved, question]))
    return name


def _examples(tasks: Sequence[Task], prefetcher: Prefetcher) -> Iterator[tuple[Task, Example]]:
    for task in tasks:
        for example in prefetcher.ahead(task, _shuffled(task)):
            yield task, example


def _write_examples(tasks: Sequence[Task], folder: Path) -> list[sheet.SheetRow]:
    """Writes the files of each example once, and returns a row for each of its rollouts."""
    total = sum(len(task.examples) for task in tasks)
    digits = max(_FEWEST_DIGITS, len(str(total)))
    rows = []
    picture_of_shot = cache(partial(_write_shot_picture, folder=folder))
    with Prefetcher() as prefetcher:
        examples = tqdm(_examples(tasks, prefetcher), "Writing", total, leave=False, disable=None, unit=" examples")
        for number, (task, example) in enumerate(examples, 1):
            stem = f"{number:0{digits}}-{prompt_hash(task, example)}"
            solved = _solved_examples(example, picture_of_shot)
            files = _write_prompt(example, folder, stem, solved), _write_picture(example, folder, stem)
            rows += [sheet.SheetRow(task.name, example.id, *files)] * task.rollouts
    return rows


def write_request_folder(tasks: Sequence[Task], folder: Path) -> Path:
    """Writes the prompt and the picture of each example of `tasks` into `folder`, with a sheet for the replies.

    A sheet that is still blank is replaced, along with the files that it lists. Returns the sheet's path.
    """
    if folder.exists() and not folder.is_dir():
        raise VisgeoError(f"{folder} is a file. Name a folder, or leave out the / to write Batch input.")
    path = folder / sheet.FILE_NAME
    _files_of_blank_sheet(path)
    if any(task.sampling for task in tasks):
        log.warning("A folder holds no sampling settings. Set them wherever the prompts are answered.")
    rows = _write_examples(tasks, folder)
    stale = _files_of_blank_sheet(path)  # read again, since drawing takes long enough for someone to save a reply
    write_file(path, sheet.sheet_text(rows))
    for row in rows:
        stale -= {row.prompt_file, row.picture}
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    return path
