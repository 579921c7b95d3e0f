"""Walking the solids that meet a box, down into the trees of meshes and clouds."""

from cnp_planner.kernels.compile import inline
from cnp_planner.kernels.lanes import first_bit
from cnp_planner.kernels.records import COUNT, EXACT, FIRST, KIND, OWNER, Record, World, record
from cnp_planner.kernels.solids import overlapping
from cnp_planner.kernels.vectors import Vec

DEPTH = 40  # No tree is deeper.

# At each level, a bit for each solid from `first` on that is still to be visited.
WALK = record(first=("i8", DEPTH), pending=("i8", DEPTH), depth="i8")


@inline
def kind_of(world: World, solid: int) -> int:
    return world.links[solid, KIND] if len(world.links) else EXACT


@inline
def owner_of(world: World, solid: int) -> int:
    return world.links[solid, OWNER] if len(world.links) else solid


@inline
def begin_walk(walk: Record, first: int, pending: int) -> None:
    walk.first[0], walk.pending[0], walk.depth = first, pending, 0


@inline
def next_solid(walk: Record) -> int:
    """Or -1 at the end."""
    while not walk.pending[walk.depth]:
        if walk.depth == 0:
            return -1
        walk.depth -= 1
    pending = walk.pending[walk.depth]
    walk.pending[walk.depth] = pending & (pending - 1)
    return walk.first[walk.depth] + first_bit(pending)


@inline
def descend(world: World, walk: Record, solid: int, low: Vec, high: Vec) -> None:
    """Visit next those children of a solid that meet the box from `low` to `high`."""
    first, walk.depth = world.links[solid, FIRST], walk.depth + 1
    walk.first[walk.depth] = first
    walk.pending[walk.depth] = overlapping(world.bounds, first, low, high) & ((1 << world.links[solid, COUNT]) - 1)
