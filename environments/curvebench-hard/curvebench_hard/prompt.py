"""What the model is asked, and how an answer is written."""

from collections.abc import Sequence

# The layout holds no numbers, so that repeating it earns nothing.
PROMPT = """\
The image shows closed curves that neither touch nor cross. They divide the plane into regions.

The region outside all curves is the root, number 0. Every curve adds one region: the area just inside it. \
Number these regions 1 to N in any order. The parent of a region is the region just outside its curve.

Work out which region lies in which. Then give N, the number of regions without the root, and one line for \
each of the N regions with its number and its parent's number, in this layout:

<answer>
N
child parent
child parent
...
</answer>"""


def write_answer(edges: Sequence[Sequence[int]], count: int | None = None) -> str:
    """Writes `[parent, child]` edges as the prompt asks for them. The count is by default that of the edges."""
    if count is None:
        count = len(edges)
    lines = [str(count)]
    for parent, child in edges:
        lines.append(f"{child} {parent}")
    return "<answer>\n" + "\n".join(lines) + "\n</answer>"
