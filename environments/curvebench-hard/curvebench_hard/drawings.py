"""A folder of the user's own drawings. The pixels give each tree, unless a JSON file beside it does."""

from functools import partial
from pathlib import Path

from tqdm import tqdm

from curvebench_hard.config import CurveConfig
from curvebench_hard.questions.tree import ask
from curvebench_hard.regions import DrawingError, tree_from_image
from curvebench_hard.shrinking import harm_of_shrinking, picture_to_send
from curvebench_hard.truth import checked_edges
from visgeo.errors import Problems, VisgeoError, suggestion
from visgeo.examples import Origin, Split
from visgeo.files import content_hash, fold, read_json, split_named
from visgeo.images import IMAGE_SUFFIXES, as_seen, note_on_depth
from visgeo.inputs.folders import Folder
from visgeo.inputs.tables import column_named
from visgeo.sampling import stratified
from visgeo.trees import same_rooted, tree_from_truth


def _label_file(folder: Folder, image: Path) -> Path | None:
    """The JSON file named for `image`, beside it or else in a `labels` folder beside its own."""
    candidates = [*folder.named(f"{image.stem}.json"), *folder.named(f"{image.name}.json")]
    for place in (image.parent, image.parent.parent / "labels"):
        for path in candidates:
            if path.parent == place:
                return path
    return None


def _labelled_truth(image: Path, label_file: Path, problems: Problems) -> list[list[int]] | None:
    document = read_json(label_file)
    with problems.at(label_file):
        key = column_named(document, "tree") if isinstance(document, dict) else None
        if key is None:
            raise VisgeoError('It has no "tree". Write {"tree": [[0, 1], …]}, or remove the file.')
        edges = checked_edges(document[key])
        try:
            seen = tree_from_image(image)
        except DrawingError as error:
            problems.warn(image, f"{label_file.name} is used, but the pixels can't confirm it: {error}")
        else:
            if not same_rooted(tree_from_truth(seen), tree_from_truth(edges)):
                problems.warn(image, f"{label_file.name} is used, but it disagrees with the pixels, which show {seen}.")
        return edges
    return None


def _category(folder: Folder, image: Path) -> str:
    """The first folder above `image` that is not named for a split."""
    for name in folder.parts(image)[:-1]:
        if not split_named(name):
            return fold(name)
    return "drawing"


def _in_splits(folder: Folder, images: list[Path], config: CurveConfig) -> list[Path]:
    """The `images` in the subfolders that `split` names, and any in a train folder beside a named eval folder."""
    chosen: set[Path] = set()
    categories = sorted({_category(folder, image) for image in images})
    for name in config.splits:
        own_split = split_named(name)
        if own_split:
            if not any(folder.split(image) == own_split for image in images):
                raise VisgeoError(f"{config.path} has no folder for the split {name!r}. Leave split out.")
            chosen.update(image for image in images if folder.split(image) in (own_split, "train"))
        elif name == "combined":
            chosen.update(images)
        elif fold(name) in categories:
            chosen.update(image for image in images if _category(folder, image) == fold(name))
        else:
            raise VisgeoError(f"{config.path} has no subfolder {name!r}. {suggestion(name, categories)}")
    return [image for image in images if image in chosen]


def _warn_of_picture(image: Path, max_size: int | None, problems: Problems) -> None:
    note = note_on_depth(image)
    if note:
        problems.warn(image, note)
    harm = harm_of_shrinking(image, max_size)
    if harm:
        problems.warn(image, harm)


def load(config: CurveConfig, problems: Problems) -> tuple[Split, Split | None]:
    """Loads the drawings to evaluate on, and those in a `train` folder if there are others beside them."""
    assert config.path is not None
    if config.path.is_dir():
        folder = Folder(config.path)
        images = folder.with_suffix(IMAGE_SUFFIXES)
    else:
        folder = Folder(config.path.parent)
        images = [config.path]
    if not images or images[0].suffix.lower() not in IMAGE_SUFFIXES:
        raise VisgeoError(f"{config.path} holds no drawing and no parquet file. Name a folder of PNG or JPEG files.")
    label_files = {image: _label_file(folder, image) for image in images}
    origin = Origin("local", str(config.path), content_hash([*images, *filter(None, label_files.values())]))
    images = _in_splits(folder, images, config)

    train = [image for image in images if folder.split(image) == "train"]
    others = [image for image in images if folder.split(image) != "train"]
    truths: dict[Path, list[list[int]] | None] = {}
    for image in tqdm(images, "Reading drawings", delay=3, leave=False, disable=None):
        label_file = label_files[image]
        with problems.within(folder.split(image)), problems.at("" if label_file else image):
            folder.inside(image)
            if label_file:
                truths[image] = _labelled_truth(image, label_file, problems)
            else:
                truths[image] = tree_from_image(image)
            if truths[image] == []:
                problems.warn(image, "no curve can be seen on white, so its tree is empty.")
            _warn_of_picture(image, config.max_size, problems)
    if train and others:
        problems.deferred += [error for error in problems.errors if error.split == "train"]
        problems.errors = [error for error in problems.errors if error.split != "train"]
    problems.raise_errors()

    def split_of(chosen: list[Path]) -> Split:
        categories = [_category(folder, image) for image in chosen]
        split = Split(
            origin,
            len(chosen),
            lambda index: folder.id_of(chosen[index]),
            lambda index: ask(
                truths[chosen[index]] or [],
                categories[index],
                partial(picture_to_send, chosen[index], config.max_size),
                partial(as_seen, chosen[index]),
            ),
        )
        return split.select(stratified(categories, config.seed))

    if train and others:
        return split_of(others), split_of(train)
    return split_of(images), None
