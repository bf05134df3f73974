"""Reads a phrase's text, and finds what it names. It shares no code with what makes phrases, and knows no margins."""

import math
import re
from dataclasses import dataclass

NUMBERS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
SYNONYMS = [
    (r"\b(that is|that are|anywhere|among those) ", ""),
    (r"\b(section|part)( of the (house|building))?|\bhouse\b|\bone\b", "building"),
    (r"storey", "floor"),
    (r"biggest", "largest"),
    (r"that has (a|the)|with the", "with a"),
    (r"(completely|wholly)", "entirely"),
    (r"on the floor just above the ground floor", "on floor 2 bottom"),
    (r"on the floor just below the top floor", "on floor 2 top"),
    (r"on the (ground|lowest|bottom) floor", "on floor 1 bottom"),
    (r"on the (top|uppermost|highest) floor", "on floor 1 top"),
    (r"on the (\w+) floor from the (\w+)", lambda found: f"on floor {NUMBERS[found[1]]} {found[2]}"),
    (r"(immediately|just)", "directly"),
    (r"closest to|nearest to", "nearest"),
    (r"(highest|uppermost) row", "top row"),
    (r"lowest row", "bottom row"),
    (r"-hand half", " half"),
    (r"upper half", "top half"),
    (r"lower half", "bottom half"),
    (r" of the (picture|image)", ""),
    (r"to the (left|right) of", r"\1"),
    (r"(?<=entirely )above the top of|(?<=directly )above", "top"),
    (r"(?<=entirely )below the bottom of|(?<=directly )below", "bottom"),
    (r"the (KIND) f[au]rthest to the (\w+)", r"the 1\2 \1"),
    (r"the (KIND) highest(?: up)?", r"the 1top \1"),
    (r"the (KIND) lowest down", r"the 1bottom \1"),
    (r"(first|second|third|fourth) (KIND) from the (\w+)", lambda found: f"{NUMBERS[found[1]]}{found[3]} {found[2]}"),
    (r"(KIND) (second|third|fourth) from the (\w+)", lambda found: f"{NUMBERS[found[2]]}{found[3]} {found[1]}"),
    (r"(left|right|top|bottom)most", r"1\1"),
    (r"highest|uppermost", "1top"),
    (r"lowest", "1bottom"),
    (r"balconies", "balcony"),
    (r"(?:all of the|all the|all|every|each) (KIND)s?", r"the \1"),
]
PICK = r"\d\w+|largest|smallest|widest|narrowest|tallest|shortest"
BUILDING = rf"the (?:building directly (left|right) the )?(?:({PICK}) building|building with a (chimney|garage door))"


@dataclass(eq=False)
class Item:
    kind: str
    left: float
    top: float
    right: float
    bottom: float
    storeys: int = 0
    truth: dict | None = None

    @property
    def x(self):
        return (self.left + self.right) / 2

    @property
    def y(self):
        return (self.top + self.bottom) / 2


def items_in_plan(scene):
    """The parts of a generated scene, in its own pixels."""
    items = []
    for part in scene.parts:
        storeys = (part.panes[1] if hasattr(part, "panes") else part.detail) if part.kind == "wall" else 0
        box = [round(edge * 1000 / side, 2) for edge, side in zip(part.box, scene.size * 2, strict=True)]
        items.append(Item(part.kind, *part.box, storeys, {"bbox_2d": box, "label": part.kind}))
    return items


def items_in_truth(truth, size):
    return [
        Item(
            item["label"], *(edge * side / 1000 for edge, side in zip(item["bbox_2d"], size * 2, strict=True)), 0, item
        )
        for item in truth
    ]


def picked(pick, items):
    keys = {
        "left": lambda item: item.x,
        "right": lambda item: -item.x,
        "top": lambda item: item.y,
        "bottom": lambda item: -item.y,
        "largest": lambda item: (item.left - item.right) * (item.bottom - item.top),
        "smallest": lambda item: (item.right - item.left) * (item.bottom - item.top),
        "widest": lambda item: item.left - item.right,
        "narrowest": lambda item: item.right - item.left,
        "tallest": lambda item: item.top - item.bottom,
        "shortest": lambda item: item.bottom - item.top,
    }
    number = int(pick[0]) if pick[0].isdigit() else 1
    return sorted(items, key=keys[pick.lstrip("1234")])[number - 1 : number]


def gap(item, side, landmark):
    return {
        "left": landmark.left - item.right,
        "right": item.left - landmark.right,
        "top": landmark.top - item.bottom,
        "bottom": item.top - landmark.bottom,
    }[side]


def is_in_line(item, side, landmark):
    across = ("top", "bottom") if side in ("left", "right") else ("left", "right")
    return all(gap(item, other, landmark) < 0 for other in across)


class Reading:
    """One phrase, which is used up clause by clause."""

    def __init__(self, phrase, items, size, labels):
        self.items, self.size = items, size
        self.walls = sorted((item for item in items if item.kind == "wall"), key=lambda wall: wall.x)
        self.kinds = "|".join(sorted(map(re.escape, {*labels, "building"}), key=len, reverse=True))
        self.text = phrase
        for pattern, plain in SYNONYMS:
            self.text = re.sub(pattern.replace("KIND", self.kinds), plain, self.text)

    def take(self, pattern):
        found = re.search(pattern.replace("KIND", self.kinds), self.text)
        if found:
            self.text = self.text[: found.start()] + self.text[found.end() :]
        return found and found.groups()

    def wall_of(self, item):
        return min(self.walls, key=lambda wall: max(wall.left - item.x, item.x - wall.right))

    def floor_of(self, item):
        wall = self.wall_of(item)
        return min(wall.storeys, math.floor((wall.bottom - item.y) / (wall.bottom - wall.top) * wall.storeys)) + 1

    def narrow_to_building(self):
        named = self.take(rf"^in {BUILDING}, ") or self.take(rf" (?:of|in) {BUILDING}$")
        if not named:
            return
        side, pick, feature = named
        having = {self.wall_of(item) for item in self.items if item.kind == feature}
        [wall] = picked(pick, self.walls) if pick else having
        place = self.walls.index(wall) + {None: 0, "left": -1, "right": 1}[side]
        assert place >= 0
        self.items = [item for item in self.items if self.wall_of(item) is self.walls[place]]

    def landmark(self, pick, kind):
        same = [item for item in self.items if item.kind == kind]
        [only] = picked(pick, same) if pick else same
        return only

    def on_floor(self, named):
        if found := self.take(r" on floor (\d) (\w+)"):
            number, side = int(found[0]), found[1]
            if side == "top":
                return [item for item in named if self.floor_of(item) == self.wall_of(item).storeys + 1 - number]
            return [item for item in named if self.floor_of(item) == number]
        if self.take(r" (above) the ground floor"):
            return [item for item in named if self.floor_of(item) > 1]
        if self.take(r" in the (attic)"):
            return [item for item in named if item.y < self.wall_of(item).top]
        return named

    def in_place(self, named):
        width, height = self.size
        if found := self.take(r" in the (\w+) half"):
            middle = Item("", width / 2, height / 2, width / 2, height / 2)
            return [item for item in named if gap(Item("", item.x, item.y, item.x, item.y), found[0], middle) > 0]
        if (found := self.take(r" in the (\w+) row")) and named:
            [leader] = picked("1" + found[0], named)
            return [item for item in named if leader.top < item.y < leader.bottom]
        return named

    def by_landmark(self, named):
        found = self.take(rf"(?: and)? (entirely|directly|nearest) (?:(\w+) )?(?:the|its) (?:({PICK}) )?(KIND)")
        if not found:
            return named
        how, side, landmark = *found[:2], self.landmark(*found[2:])
        named = [item for item in named if item is not landmark]
        if how == "nearest":
            return sorted(named, key=lambda item: math.hypot(item.x - landmark.x, item.y - landmark.y))[:1]
        if how == "entirely":
            return [item for item in named if gap(item, side, landmark) > 0]
        in_line = [item for item in named if is_in_line(item, side, landmark)]
        ahead = [item for item in in_line if gap(Item("", item.x, item.y, item.x, item.y), side, landmark) > 0]
        return sorted(ahead, key=lambda item: gap(item, side, landmark))[:1]

    def named(self):
        self.narrow_to_building()
        pick, kind = self.take(rf"^the (?:({PICK}) )?(KIND)")
        named = [item for item in self.items if item.kind == kind]
        named = self.by_landmark(self.in_place(self.on_floor(named)))
        assert not self.text, f"not understood: {self.text!r}"
        return picked(pick, named) if pick else named


def read(phrase, items, size, labels):
    """The truth that `phrase` names among `items`. It fails on any word that it does not understand."""
    return [item.truth for item in Reading(phrase, items, size, labels).named()]
