"""Work out which links must be kept apart. None is left out for having been clear in the samples."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, product
from typing import TypeAlias

import numpy as np

from cnp_planner.world.description import Body, Shell
from cnp_planner.world.importing.arm import Arm
from cnp_planner.world.importing.srdf import Pair
from cnp_planner.world.importing.survey import NEAR, Solid, Survey
from cnp_planner.world.importing.tree import Joint, Link, Tree

CROWDED = 0.25  # The share of configurations from which two links are in each other's way.
OFTEN = 0.1  # The share of free configurations in which a pair's spheres may lack the gap that refinement wants.
WANTED_GAP = 0.006

Indices: TypeAlias = list[tuple[int, int]]


def neighbours(tree: Tree) -> set[Pair]:
    """Each link with the nearest above it that has geometry."""
    pairs = set()
    for link in tree.links.values():
        if link.pieces and (above := [j.parent for j in tree.path(link.name) if tree.links[j.parent].pieces]):
            pairs.add(Pair((link.name, above[-1])))
    return pairs


def link_pairs(tree: Tree, survey: Survey, links: list[Link], disabled: set[Pair]) -> Indices:
    """The pairs that the SRDF leaves to check or, without one, all but the two links of a joint."""
    pairs = _moving_pairs(survey, [[link.name, *link.guests] for link in links], disabled)
    if disabled:
        return pairs
    tree.notes.append("With no SRDF to go by, the two links of each joint are not checked against each other")
    adjacent = neighbours(tree)

    def share_a_joint(first: str, second: str) -> bool:
        return Pair((first, second)) in adjacent and len(_joints_between(tree, first, second)) == 1

    return [(i, j) for i, j in pairs if not share_a_joint(links[i].name, links[j].name)]


def capsule_pairs(
    survey: Survey, capsules: list[Shell], disabled: set[Pair], enabled: Sequence[tuple[str, str]]
) -> Indices:
    """The controller's capsules that are kept apart."""
    links = [capsule.link for capsule in capsules]
    if unknown := [link for pair in enabled for link in pair if link not in links]:
        raise ValueError(f"shell_links names {unknown[0]!r}, which has no capsule; valid links: {sorted(set(links))}")
    return _moving_pairs(survey, [[link] for link in links], disabled - set(map(Pair, enabled)))


def with_overlapping_spheres(
    survey: Survey, bodies: list[Body], solids: list[Solid], pairs: Indices
) -> list[tuple[int, int, float]]:
    """The pairs whose spheres would keep pushing a free path about, with how much gap they may lack."""
    found = []
    for i, j in pairs:
        lack = WANTED_GAP - survey.sphere_gaps(bodies[i], bodies[j])
        if (lack > 0).mean() <= OFTEN:
            continue
        when_free = lack[~survey.close(solids[i], solids[j])]
        if len(when_free) and (when_free > 0).mean() > OFTEN:
            found.append((i, j, round(float(when_free.max()), 4)))
    return found


def separable(tree: Tree, arm: Arm, solids: list[Solid], pairs: Indices, has_srdf: bool) -> Indices:
    """Less those that no plan could keep apart and, with no SRDF, those that a joint of another kind connects."""
    adjacent = neighbours(tree)

    def meet_at_a_compound_joint(first: Solid, second: Solid) -> bool:
        return Pair((first.link, second.link)) in adjacent and all(arm.full_survey.close(first, second, NEAR))

    rules = {"they are always within 2 mm": arm.full_survey.always_close}
    if not has_srdf:
        rules["they meet at a joint of several axes"] = meet_at_a_compound_joint
        rules["they close the loop of a linkage"] = partial(_close_a_loop, tree, arm)
    for reason, applies in rules.items():
        left_out = [(i, j) for i, j in pairs if applies(solids[i], solids[j])]
        tree.note(_names(solids, left_out), f"Not checked against each other, as {reason}")
        pairs = [pair for pair in pairs if pair not in left_out]
    crowded = [(i, j) for i, j in pairs if arm.survey.close(solids[i], solids[j]).mean() > CROWDED]
    tree.note(_names(solids, crowded), "Often touching, which blocks the arm")
    return pairs


def _close_a_loop(tree: Tree, arm: Arm, first: Solid, second: Solid) -> bool:
    """Whether these are the two sides of the pin that a URDF, being a tree, has to leave out of a linkage.

    One joint alone moves them against each other, and they touch with that joint at zero, where the robot was drawn.
    A mimic is linear and the true motion seldom is, so elsewhere they may drift apart or into each other.
    """
    between = _joints_between(tree, first.link, second.link)
    drivers = {tree.driver(joint) for joint in between}
    if between.isdisjoint(arm.linkages) or len(drivers) > 1:
        return False
    [driver] = drivers
    if not driver.lower <= 0 <= driver.upper:
        return False
    return bool(arm.survey_at(np.zeros((1, len(arm.joints)))).close(first, second).all())


def _joints_between(tree: Tree, first: str, second: str) -> set[Joint]:
    """Those that move one link against another."""
    return set(tree.movable_path(first)) ^ set(tree.movable_path(second))


def _moving_pairs(survey: Survey, groups: list[list[str]], disabled: set[Pair]) -> Indices:
    """The groups of links that a plan moves against each other, unless every pair of their links is `disabled`."""
    carriers = [survey.carrier(group[0]) for group in groups]
    return [
        (i, j)
        for i, j in combinations(range(len(groups)), 2)
        if carriers[i] != carriers[j] and not all(Pair(pair) in disabled for pair in product(groups[i], groups[j]))
    ]


def _names(solids: list[Solid], pairs: Indices) -> list[str]:
    return [f"{solids[i].link} and {solids[j].link}" for i, j in pairs]
