"""Puts a query into English, in one of many wordings."""

import random

from object_detection_vl.label_words import in_words
from object_detection_vl.phrases.query import (
    Beyond,
    Having,
    InBuilding,
    InHalf,
    InRow,
    Landmark,
    Most,
    Nearest,
    NextTo,
    Nth,
    OnFloor,
    Pick,
    Query,
    Step,
)

# Other labels are used in the singular only, since we can't know how they inflect.
_PLURALS = {
    "window": "windows",
    "door": "doors",
    "garage door": "garage doors",
    "chimney": "chimneys",
    "balcony": "balconies",
}
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth"}
_OUTERMOST = {
    "left": ("leftmost",),
    "right": ("rightmost",),
    "top": ("highest", "topmost", "uppermost"),
    "bottom": ("lowest", "bottommost"),
}
_FARTHEST = {
    "left": ("farthest to the left", "furthest to the left"),
    "right": ("farthest to the right", "furthest to the right"),
    "top": ("highest up",),
    "bottom": ("lowest down",),
}
_QUALITIES = {"largest": ("largest", "biggest")}
# "The first floor" is another floor in Britain than in America, so a floor's number always says where it starts.
_FLOORS = {
    ("bottom", 1): ("on the ground floor", "on the ground floor", "on the lowest floor", "on the bottom storey"),
    ("bottom", 2): ("on the floor just above the ground floor", "on the second floor from the bottom"),
    ("bottom", 3): ("on the third floor from the bottom", "on the third storey from the bottom"),
    ("top", 1): ("on the top floor", "on the top floor", "on the uppermost floor", "on the highest storey"),
    ("top", 2): ("on the floor just below the top floor", "on the second floor from the top"),
    ("upstairs", 1): ("above the ground floor", "anywhere above the ground floor"),
    ("attic", 1): ("in the attic",),
}
_HALVES = {
    "left": ("left", "left-hand"),
    "right": ("right", "right-hand"),
    "top": ("top", "upper"),
    "bottom": ("bottom", "lower"),
}
_ROWS = {"top": ("top", "highest", "uppermost"), "bottom": ("bottom", "lowest")}
_WHOLLY = ("entirely", "completely", "wholly")
_BEYOND = {
    "left": "to the left of",
    "right": "to the right of",
    "top": "above the top of",
    "bottom": "below the bottom of",
}
_NEXT_TO = {"left": "to the left of", "right": "to the right of", "top": "above", "bottom": "below"}
_DIRECTLY = ("directly", "immediately", "just")


class Speaker:
    """A speaker words the parts of one phrase, and keeps to one word for a building."""

    def __init__(self, rng: random.Random, is_one_house: bool) -> None:
        self._choice = rng.choice
        self._building = rng.choice(("section", "part") if is_one_house else ("building", "building", "house"))
        self._whole = rng.choice((" of the house", " of the building")) if is_one_house else ""

    def _adjective(self, pick: Nth | Most) -> str:
        if isinstance(pick, Nth):
            return self._choice(_OUTERMOST[pick.side])
        return self._choice(_QUALITIES.get(pick.quality, (pick.quality,)))

    def _picked(self, pick: Nth | Most, noun: str) -> str:
        if isinstance(pick, Most):
            return f"the {self._adjective(pick)} {noun}"
        counted = f"the {_ORDINALS[pick.number]} {noun} from the {pick.side}"
        if pick.number > 1:
            return self._choice((counted, counted, f"the {noun} {_ORDINALS[pick.number]} from the {pick.side}"))
        outermost = f"the {self._adjective(pick)} {noun}"
        return self._choice((outermost, outermost, counted, f"the {noun} {self._choice(_FARTHEST[pick.side])}"))

    def building(self, step: InBuilding) -> str:
        """Names a building, as in "the tallest building"."""
        noun, pick = self._building, step.pick
        if isinstance(pick, Having):
            having = f"{self._choice(('with', 'that has'))} {self._choice(('a', 'the'))} {pick.kind}"
            if step.neighbour is None:
                return f"the {noun}{self._whole} {having}"
            reference = f"the one {having}"
        elif step.neighbour is None:
            return self._picked(pick, noun + self._whole)
        else:
            reference = self._picked(pick, self._choice((noun, "one")))
        return f"the {noun}{self._whole} {self._choice(_DIRECTLY)} {_NEXT_TO[step.neighbour]} {reference}"

    def landmark(self, landmark: Landmark, is_in_building: bool) -> str:
        """Names a landmark, as in "the leftmost door", or "its door" after a building has been named."""
        article = "its" if is_in_building else "the"
        if landmark.pick is None:
            return f"{article} {noun_for(landmark.kind)}"
        return f"{article} {self._adjective(landmark.pick)} {noun_for(landmark.kind)}"

    def place(self, step: OnFloor | InHalf | InRow | Beyond | NextTo | Nearest, is_in_building: bool) -> str:
        """Says where something is, as in "on the top floor"."""
        if isinstance(step, OnFloor):
            return self._choice(_FLOORS[step.side, step.number])
        if isinstance(step, InHalf):
            return f"in the {self._choice(_HALVES[step.side])} half of the {self._choice(('picture', 'image'))}"
        if isinstance(step, InRow):
            return f"in the {self._choice(_ROWS[step.side])} row"
        landmark = self.landmark(step.landmark, is_in_building)
        if isinstance(step, Beyond):
            return f"{self._choice(_WHOLLY)} {_BEYOND[step.side]} {landmark}"
        if isinstance(step, NextTo):
            return f"{self._choice(_DIRECTLY)} {_NEXT_TO[step.side]} {landmark}"
        return f"{self._choice(('closest to', 'nearest to', 'nearest'))} {landmark}"

    def among(self) -> str:
        """Leads from the object that is picked to the group that it is picked from."""
        return self._choice(("among those", "among those that are"))

    def head(self, kind: str, pick: Pick | None, is_in_building: bool) -> str:
        """Names the object that is picked or, without a pick, all of them. It never tells how many there are."""
        noun = noun_for(kind)
        if isinstance(pick, Nth | Most):
            return self._picked(pick, noun)
        if pick is not None:
            return f"the {noun} {self._choice(('', '', 'that is '))}{self.place(pick, is_in_building)}"
        heads = [f"every {noun}", f"each {noun}"]
        if kind in _PLURALS:
            heads += [f"all the {_PLURALS[kind]}", f"all {_PLURALS[kind]}", f"all of the {_PLURALS[kind]}"]
        return self._choice(heads)


def noun_for(kind: str) -> str:
    """Returns a label as a noun. One that is no word, such as a class number, is quoted."""
    if any(letter.isalpha() for letter in kind):
        return in_words(kind)
    return f'"{kind}" object'


def _goes_by_landmark(step: Step) -> bool:
    return isinstance(step, Beyond | NextTo | Nearest)


def _head_with_landmark(speaker: Speaker, kind: str, pick: Pick | None, places: list[str], is_in_building: bool) -> str:
    """Names objects that have a place and go by a landmark, so that no reader gives the place to the landmark."""
    where = " and ".join(places)
    if isinstance(pick, NextTo | Nearest):
        return f"the {noun_for(kind)} {where} that is {speaker.place(pick, is_in_building)}"
    head = speaker.head(kind, pick, is_in_building)
    if pick is not None:
        return f"{head} {speaker.among()} {where}"
    if len(places) == 1:
        return f"{head} {where}"
    # Without a verb, two places could be read as two groups of objects.
    return f"{head} that {'are' if head.startswith('all ') else 'is'} {where}"


def phrase_for(rng: random.Random, query: Query, is_one_house: bool) -> str:
    """Words `query` so that each part can belong to only one other."""
    speaker = Speaker(rng, is_one_house)
    building, pick, places = "", None, []
    for step in query.steps:
        if isinstance(step, InBuilding):
            building = speaker.building(step)
        elif isinstance(step, Pick):
            pick = step
        else:
            places.append(speaker.place(step, bool(building)))
    has_landmark = any(map(_goes_by_landmark, query.steps))
    if has_landmark and places:
        named = _head_with_landmark(speaker, query.kind, pick, places, bool(building))
    else:
        named = " ".join([speaker.head(query.kind, pick, bool(building)), *places])
    if not building:
        return named
    # After a landmark, a building might be that of the landmark alone.
    if has_landmark or rng.random() < 0.2:
        return f"in {building}, {named}"
    is_part_of_building = places and places[0].startswith(("on the", "in the"))
    return f"{named} {'of' if is_part_of_building else 'in'} {building}"
