"""Cut links more finely where it is only their hulls that are in each other's way."""

from cnp_planner.world.importing.arm import Arm
from cnp_planner.world.importing.bodies import enclose, limit_hulls
from cnp_planner.world.importing.survey import Solid, Survey, hulls_solid
from cnp_planner.world.importing.tree import Link

TRIES, TRIANGLES = 6, 1_000_000  # The most recuts for each tool, and triangles in all of them.
FINEST = 4
WORTHWHILE = 0.03  # The share of configurations that a recut must free.


def make_room(arm: Arm, links: list[Link], pairs: list[tuple[int, int]], most_hulls: int) -> None:
    """Recut the link that is loosest and most often touching, keep the result if it frees the arm, and repeat."""
    survey = arm.survey
    solids = [hulls_solid(name, *parts) for name, parts in limit_hulls(links, most_hulls).items()]
    shares = _touching(survey, solids, pairs)
    fineness = [1] * len(links)
    triangles_left = TRIANGLES

    def promise(index: int) -> float:
        share = sum(share for pair, share in shares.items() if index in pair)
        loose = max(piece.excess for piece in links[index].own_pieces)
        return share * loose if share > WORTHWHILE and fineness[index] < FINEST else 0

    for _ in range(TRIES * len(arm.tools)):
        index = max(range(len(links)), key=promise)
        link = links[index]
        triangles_left -= sum(len(piece.triangles) for piece in link.own_pieces)
        if not promise(index) or triangles_left < 0:
            return
        earlier_solid = solids[index]
        earlier_fits = [(piece.hulls, piece.excess) for piece in link.own_pieces]
        fineness[index] *= 2
        enclose([link], len(links), fineness[index])
        solids[index] = hulls_solid(link.name, *limit_hulls([link], most_hulls)[link.name])
        after = _touching(survey, solids, [pair for pair, share in shares.items() if index in pair and share])
        if sum(shares[pair] - share for pair, share in after.items()) > WORTHWHILE:
            shares |= after
            continue
        solids[index] = earlier_solid
        fineness[index] = FINEST
        for piece, fit in zip(link.own_pieces, earlier_fits, strict=True):
            piece.hulls, piece.excess = fit


def _touching(survey: Survey, solids: list[Solid], pairs: list[tuple[int, int]]) -> dict[tuple[int, int], float]:
    return {(i, j): float(survey.close(solids[i], solids[j]).mean()) for i, j in pairs}
