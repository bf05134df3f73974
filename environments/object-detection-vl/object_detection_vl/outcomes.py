"""What became of each box of a reply and of the truth."""

from typing import Any, NamedTuple

from object_detection_vl.readings import BoxReading
from object_detection_vl.scoring import HALF


class Outcome(NamedTuple):
    """An outcome tells what became of one box, with the label that the reply said and the true one."""

    kind: str  # "hit", "extra", "miss", or "mislabelled" for a box in the right place with another label
    box: Any
    said: str | None = None
    true: str | None = None


def outcomes_of(reading: BoxReading) -> list[Outcome]:
    """Returns an outcome for each counted box of a reply, and one for each true object that none of them finds."""
    answer, _, truth, matches = reading
    outcomes = []
    partners: dict[int, tuple[int, bool]] = {}
    if answer and matches:
        for predicted, true, iou, hit in zip(*(column.tolist() for column in matches[1:]), strict=True):
            if iou >= HALF:
                partners[predicted] = true, hit
        for index in matches.counted.tolist():
            box, said = answer.boxes[index], answer.labels[index] or ""
            if index in partners:
                true, hit = partners[index]
                outcomes.append(Outcome("hit" if hit else "mislabelled", box, said, truth.labels[true]))
            else:
                outcomes.append(Outcome("extra", box, said))
    placed = {true for true, _ in partners.values()}
    for index, label in enumerate(truth.labels):
        if index not in placed:
            outcomes.append(Outcome("miss", truth.boxes[index], true=label))
    return outcomes
