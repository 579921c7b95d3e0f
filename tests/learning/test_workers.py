import os
import subprocess
import sys

CODE = """
import cnp_planner as cnp, numpy as np
from cnp_planner.learning.cell import Cell
from cnp_planner.learning.workers import make_shards

cell, seeds = Cell(cnp.load_robot(), (cnp.Scene([cnp.Sphere(0.1, pose=cnp.Pose((0.5, 0, 0.3)))]),)), [(0, 0), (0, 1)]
local, remote = (dict(make_shards(cell, seeds, 2, address)) for address in (None, "local"))
for seed in seeds:
    print("same", len(local[seed].ends) > 0 and np.array_equal(local[seed].detours, remote[seed].detours))
"""


def test_a_ray_cluster_makes_the_same_data_as_local_cores(tmp_path):
    # Unless this file names a provider, a Ray head asks the clouds' metadata addresses where it is running.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    loopback_only = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    output = subprocess.check_output([sys.executable, "-c", CODE], env=os.environ | loopback_only, text=True)
    assert output.count("same True") == 2
