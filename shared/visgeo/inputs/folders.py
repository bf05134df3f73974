"""Finds the files that annotations name, and never one outside the dataset."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from visgeo.errors import MissingFile, VisgeoError, brief
from visgeo.files import fold, list_files, split_of_path

_FEW_NAMESAKES = 8


def name_parts(name: str) -> list[str]:
    """Splits a path into its steps, whichever system wrote it."""
    return posixpath.normpath(name.strip().replace("\\", "/")).split("/")


class Folder:
    """An index of a dataset's files. `images_dir` is a second folder, which is searched first."""

    def __init__(self, root: Path, images_dir: Path | None = None) -> None:
        if images_dir is not None and not images_dir.is_dir():
            raise VisgeoError(f"images_dir {str(images_dir)!r} is not a folder. Check the path.")
        self.root = root
        self.images_dir = images_dir
        self.files = list_files(root)
        self.extra_files = list_files(images_dir) if images_dir else []
        self._allowed = tuple(os.path.realpath(top) + os.sep for top in (root, images_dir) if top)
        self._real_parents: dict[str, str] = {}
        self._written_as: dict[Path, list[str]] = {}
        self._by_tail: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in dict.fromkeys([*self.extra_files, *self.files]):
            self._by_name[fold(path.name)].append(path)

    def with_suffix(self, suffixes: Collection[str]) -> list[Path]:
        """Lists the dataset's files that end in one of the lower-case `suffixes`, in any case."""
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def parts(self, path: Path) -> tuple[str, ...]:
        """The steps from the dataset's folder to `path`."""
        for top in (self.root, self.images_dir):
            if top and path.parts[: len(top.parts)] == top.parts:
                return path.parts[len(top.parts) :]
        return (path.name,)

    def id_of(self, path: Path) -> str:
        """A name for `path` that is the same on every system."""
        return unicodedata.normalize("NFC", "/".join(self.parts(path)))

    def split(self, path: Path) -> str | None:
        """The split that the folders above `path` are named for."""
        return split_of_path(self.parts(path)[:-1])

    def named(self, name: str) -> list[Path]:
        """Lists the files called `name` in any folder, whatever their case."""
        return self._by_name.get(fold(name), [])

    def find(self, name: str, near: Path, split: str | None = None) -> Path:
        """The file meant by `name` in an annotation file that lies in the folder `near`.

        Exports keep paths of the machine they were made on, so only the file's own name must match.
        """
        steps = name_parts(name)
        candidates = self.named(steps[-1]) or self.named(unquote(steps[-1]))
        if not candidates:
            raise MissingFile(
                f"No file {brief(name)} is inside {self.root}, and files outside it are never read. "
                "Add it, or name the folder of images in images_dir."
            )
        path = self.closest(candidates, steps, near, split)
        # A missing file must not be replaced by its namesake in another folder.
        first_steps = self._written_as.setdefault(path, steps)
        was_named_otherwise = _shared_tail(first_steps, steps) < min(len(first_steps), len(steps))
        own_split, its_split = self.split(near / "_"), self.split(path)
        is_in_other_split = own_split and its_split and its_split not in (own_split, split_of_path(steps[:-1]))
        if was_named_otherwise or is_in_other_split:
            raise MissingFile(
                f"No file {brief(name)} is there; {path} has its name, but is another. Add it, or remove the entry."
            )
        return path

    def closest(self, candidates: list[Path], steps: list[str], near: Path, split: str | None) -> Path:
        """Picks, among files with one name, the file that fits the rest of `steps` best, and then lies nearest."""

        def fit(path: Path) -> tuple[int, ...]:
            tail = _shared_tail(steps, path.parts)
            same_split = split is not None and self.split(path) == split
            preferred = self.images_dir is not None and path.is_relative_to(self.images_dir)
            shared = _shared(near.parts, path.parts)
            return tail, preferred, same_split, shared, path.parent == near, path.name == steps[-1]

        if len(candidates) > _FEW_NAMESAKES:  # video frames share names across thousands of folders
            candidates = self._in_folder_named(steps, near) or candidates
        best = candidates[0]
        if len(candidates) > 1:
            best, second = sorted(candidates, key=fit, reverse=True)[:2]
            if fit(best) == fit(second) and not best.samefile(second):
                raise VisgeoError(f"{steps[-1]!r} could be {best} or {second}. Name its folder, or set images_dir.")
        return self.inside(best)

    def _in_folder_named(self, steps: list[str], near: Path) -> list[Path]:
        """The files with this name whose folders end as `steps` do, or else as `near` does, as far back as any."""
        if not self._by_tail:
            self._index_tails()
        for whole in (steps, [*near.parts, steps[-1]]):
            for start in range(len(whole) - 1):
                tail = tuple(map(fold, whole[start:]))
                if tail in self._by_tail:
                    return self._by_tail[tail]
        return []

    def _index_tails(self) -> None:
        """Files each path that has many namesakes under every ending of two steps or more."""
        for namesakes in self._by_name.values():
            if len(namesakes) <= _FEW_NAMESAKES:
                continue
            for path in namesakes:
                folded = tuple(map(fold, self.parts(path)))
                for start in range(len(folded) - 1):
                    self._by_tail[folded[start:]].append(path)

    def inside(self, path: Path) -> Path:
        """Gives `path` back, or raises if a link takes it out of the dataset."""
        parent = os.path.dirname(path)  # noqa: PTH120 - several times faster, once per image
        if parent not in self._real_parents:
            self._real_parents[parent] = os.path.realpath(parent) + os.sep
        real = os.path.realpath(path) if path.is_symlink() else self._real_parents[parent]
        if not real.startswith(self._allowed):
            raise VisgeoError(f"{path} is a link to {real}, outside the dataset. Name that folder in images_dir.")
        return path


def _shared(first: Iterable[str], second: Iterable[str]) -> int:
    """How many leading steps two paths share."""
    count = 0
    for first_step, second_step in zip(first, second, strict=False):
        if first_step != second_step:
            break
        count += 1
    return count


def _shared_tail(first: Sequence[str], second: Sequence[str]) -> int:
    """How many last steps two paths share, whatever their case."""
    return _shared(map(fold, reversed(first)), map(fold, reversed(second)))
