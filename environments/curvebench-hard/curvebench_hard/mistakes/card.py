"""The gallery's card of a predicted tree that is wrong."""

from PIL import Image

from curvebench_hard.marks.tinting import card_drawing
from curvebench_hard.mistakes.changes import Correction, correct
from curvebench_hard.mistakes.picture import colour_of, draw_mistakes
from curvebench_hard.mistakes.wording import Wording, put_into_words
from curvebench_hard.regions import find_regions
from curvebench_hard.tree_drawing import MOST_DRAWN_NODES, Tag, draw_tree
from visgeo.trees import Tree, same_rooted
from visgeo.view import Card, Drawing

_INVENTED = "#ffffff"


def _trees(answer: Tree, truth: Tree, correction: Correction, wording: Wording) -> list[Drawing]:
    """Both trees, with every changed curve marked, and the labels of the words. One that is too large is left out."""
    true_tags = {node: Tag(label, colour_of(wording, node)) for node, label in wording.labels.items()}
    given_tags = {node: Tag(letter, _INVENTED) for node, letter in wording.letters.items()}
    changed = {change.curve for change in correction.changes if change.kind != "remove"}
    given_styles = dict.fromkeys(range(len(answer)), "extra")
    for node, true_node in correction.pairing.items():
        given_styles[node] = "miss" if true_node in changed else "plain"
        if true_node in wording.numbers:
            given_tags[node] = true_tags[true_node]
    drawings = []
    if len(truth) <= MOST_DRAWN_NODES:
        numbered = {node: true_tags[node] for node in wording.numbers}
        drawings.append(draw_tree("True tree", truth, dict.fromkeys(changed, "miss"), numbered, true_tags))
    if len(answer) <= MOST_DRAWN_NODES:
        drawings.append(draw_tree("Predicted tree", answer, given_styles, given_tags))
    return drawings


def mistake_card(answer: Tree, truth: Tree, image: Image.Image | None) -> Card:
    """Lists the changes that turn `answer` into `truth`, and shows where they are in `image` and in both trees."""
    regions = None if image is None else find_regions(image)
    if regions is not None and same_rooted(regions.tree, truth):
        truth = regions.tree  # the same shape, and its nodes have places
    else:
        regions = None
    correction = correct(answer, truth)
    wording = put_into_words(correction.changes, truth)
    drawings = _trees(answer, truth, correction, wording)
    sentences = []
    if len(drawings) < 2:
        sentences.append(f"A tree of {MOST_DRAWN_NODES} curves or more is too large to draw.")
    if image is None:
        sentences.append("The run does not hold the picture.")
    elif regions is None:
        sentences.append("The picture's pixels don't give its labelled tree, so no region is tinted.")
        drawings.insert(0, card_drawing("Picture", image))
    else:
        drawings.insert(0, draw_mistakes(image, regions, wording))
    count = len(correction.changes)
    sentences.append("One change makes the answer right:" if count == 1 else f"These {count:,} changes make it right:")
    return Card(drawings, " ".join(sentences), steps=wording.lines)
