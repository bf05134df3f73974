"""A folder of the user's own drawings. The pixels give each tree, unless a JSON file beside it does."""

from functools import partial
from pathlib import Path

from tqdm import tqdm

from curvebench_hard.config import CurveConfig
from curvebench_hard.regions import DrawingError, tree_from_image
from curvebench_hard.shrinking import harm_of_shrinking, picture_to_send
from curvebench_hard.truth import checked_edges, question
from visgeo.errors import Problems, VisgeoError, suggestion
from visgeo.examples import Origin, Split
from visgeo.files import content_hash, fold, read_json, split_named
from visgeo.images import IMAGE_SUFFIXES, note_on_depth
from visgeo.inputs.folders import Folder
from visgeo.inputs.tables import column_named
from visgeo.sampling import stratified
from visgeo.trees import same_rooted, tree_from_truth


def _label_file(folder: Folder, image: Path) -> Path | None:
    named = [path for name in (image.stem, image.name) for path in folder.named(f"{name}.json")]
    places = (image.parent, image.parent.parent / "labels")
    return next((path for place in places for path in named if path.parent == place), None)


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
    return next((fold(name) for name in folder.parts(image)[:-1] if not split_named(name)), "drawing")


def _in_splits(folder: Folder, images: list[Path], config: CurveConfig) -> list[Path]:
    """The `images` in the subfolders that `split` names, and any in a train folder beside a named eval folder."""
    chosen: set[Path] = set()
    categories = sorted({_category(folder, image) for image in images})
    for name in config.splits:
        if own_split := split_named(name):
            if not any(folder.split(image) == own_split for image in images):
                raise VisgeoError(f"{config.path} has no folder for the split {name!r}. Leave split out.")
            chosen.update(image for image in images if folder.split(image) in (own_split, "train"))
        elif name == "combined" or fold(name) in categories:
            chosen.update(image for image in images if name == "combined" or _category(folder, image) == fold(name))
        else:
            raise VisgeoError(f"{config.path} has no subfolder {name!r}. {suggestion(name, categories)}")
    return [image for image in images if image in chosen]


def load(config: CurveConfig, problems: Problems) -> tuple[Split, Split | None]:
    """The drawings to evaluate on, and those in a `train` folder, if there are others beside them."""
    assert config.path is not None
    folder = Folder(config.path if config.path.is_dir() else config.path.parent)
    images = folder.with_suffix(IMAGE_SUFFIXES) if config.path.is_dir() else [config.path]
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
            truths[image] = _labelled_truth(image, label_file, problems) if label_file else tree_from_image(image)
            if truths[image] == []:
                problems.warn(image, "no curve can be seen on white, so its tree is empty.")
            if note := note_on_depth(image):
                problems.warn(image, note)
            if harm := harm_of_shrinking(image, config.max_size):
                problems.warn(image, harm)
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
            lambda index: question(
                truths[chosen[index]] or [], categories[index], partial(picture_to_send, chosen[index], config.max_size)
            ),
        )
        return split.select(stratified(categories, config.seed))

    return (split_of(others), split_of(train)) if train and others else (split_of(images), None)
