"""Puts a model's skills into tables and sentences."""

from visgeo.analysis.skills import Link, Profile
from visgeo.report.causes.words import percent
from visgeo.stats.estimates import Estimate
from visgeo.view import Cell, Table

_SKILLS_NOTE = (
    "The floor, an orange tick on the bar, is what guessing earns. Above the floor is (reward − floor) / (1 − floor), "
    "so 0 is guessing and 1 is perfect. The lowest figure shows the skill that the model lacks most."
)
_LINKS_NOTE = (
    "Each row takes the scenes on which the model got one question right, or wrong, and shows how it did there on "
    "another. Both are easier on simple scenes, so a gap does not prove that one skill causes the other."
)


def skills_table(profile: Profile) -> Table:
    """The table of a model's reward on each question, beside what guessing earns there."""
    rows: dict[str, dict[str, Cell]] = {}
    for skill in profile.skills:
        rows[skill.name] = {"reward": skill.reward, "blind_floor": skill.floor, "above_the_floor": skill.above_floor}
    return Table("skills", f"Skills of {profile.label}", rows, _SKILLS_NOTE)


def links_table(profile: Profile) -> Table:
    """The table of how a model did on one question, by whether it got another right on the same scene."""
    rows: dict[str, dict[str, Cell]] = {}
    for link in profile.links:
        sides = (
            ("right", link.right_where_right, link.reward_where_right),
            ("wrong", link.right_where_wrong, link.reward_where_wrong),
        )
        for verdict, right, reward in sides:
            if right is not None:
                name = f"{link.asked}, where {link.given} was {verdict}"
                rows[name] = {"scenes": right.n, "right": right, "reward": reward}
    return Table("links", f"How the skills of {profile.label} hang together", rows, _LINKS_NOTE)


def _scenes(count: int) -> str:
    return "the 1 scene" if count == 1 else f"the {count:,} scenes"


def _share_of_scenes(share: Estimate) -> str:
    return f"{percent(share.mean)} of {_scenes(share.n)}"


def _on_rewards(link: Link) -> str | None:
    """For a question that is never wholly right, only partial credit can tell the two sides apart."""
    right, wrong = link.reward_where_right, link.reward_where_wrong
    if right is None or wrong is None or not (right.mean or wrong.mean):
        return None
    return (
        f"{link.asked} earns {right.mean:.2f} on {_scenes(right.n)} where {link.given} is right, "
        f"and {wrong.mean:.2f} on {_scenes(wrong.n)} where it is wrong."
    )


def link_sentence(link: Link) -> str | None:
    """Says how well one question goes with and without the other, or None if there is nothing to set side by side."""
    if link.right_where_right is None or link.right_where_wrong is None:
        return None
    if not link.right_where_right.mean and not link.right_where_wrong.mean:
        return _on_rewards(link)
    return (
        f"{link.asked} is right on {_share_of_scenes(link.right_where_right)} where {link.given} is right, "
        f"and on {_share_of_scenes(link.right_where_wrong)} where it is wrong."
    )
