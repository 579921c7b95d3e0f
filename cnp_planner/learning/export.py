"""Writing a trained sampler as a model folder that `plan` reads without torch."""

import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from safetensors.torch import save
from torch import Tensor, nn

from cnp_planner import flow
from cnp_planner.files import write_whole
from cnp_planner.formats.documents import write_document
from cnp_planner.kernels.optimise.polygons import POINTS
from cnp_planner.learning.coding import Coding
from cnp_planner.learning.networks import Field
from cnp_planner.planning.model import DESCRIPTION_FILE, FORMAT, SAMPLER_FILE, feature_count
from cnp_planner.world.robot import Robot

WEIGHTS_FILE = "weights.safetensors"


class Proposer(nn.Module):
    """Noise to detours. Whatever reads the problem runs once for each goal, and not for each sample or step."""

    def __init__(self, field: Field, source: nn.Module, coding: Coding, evaluations: int) -> None:
        super().__init__()
        self.field = field
        self.source = source
        self.solver = flow.FixedStep(evaluations)
        self.decoder = nn.Buffer(torch.from_numpy(coding.decoder))

    def forward(self, noise: Tensor, features: Tensor, goals: Tensor) -> Tensor:
        source = self.source
        if isinstance(source, flow.NoisePredictor):
            mean, log_variance = source.moments(features)
            source = flow.NoisePredictor(lambda _: (mean[goals], log_variance[goals]))
        context = self.field.encoder(features)[goals]
        sample = flow.integrate(self.field.trunk, source(noise, context), context, self.solver)
        return (sample @ self.decoder).unflatten(1, (-1, POINTS))


def export(proposer: Proposer, robot: Robot, probes: np.ndarray, folder: Path, training: dict[str, Any]) -> None:
    """Write the description, the weights, and the graph that is made from them."""
    weights = {name: tensor.half().contiguous() for name, tensor in proposer.cpu().state_dict().items()}
    proposer.load_state_dict(weights)
    description = {
        "robot": robot.name,
        "joint_names": robot.joint_names,
        "training": training,
        "probes": [
            {"frame": int(frame), "moment": int(moment), "points": points.T.astype(float).round(4).tolist()}
            for points, frame, moment in probes
        ],
    }
    write_document(folder / DESCRIPTION_FILE, FORMAT, description, "probes")
    write_whole(folder / WEIGHTS_FILE, save(weights))
    write_whole(folder / SAMPLER_FILE, _graph(proposer, feature_count(probes)))


def _graph(proposer: Proposer, features: int) -> bytes:
    example = torch.zeros(3, len(proposer.decoder)), torch.zeros(2, features), torch.tensor([0, 1, 0])
    samples = torch.export.Dim("samples")
    goals = torch.export.Dim("moves")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            proposer.eval(),
            example,
            output_names=["detours"],
            dynamic_shapes=({0: samples}, {0: goals}, {0: samples}),
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # Stack traces, with this machine's paths.
    return _quantised(graph)


def _quantised(graph: onnx.ModelProto) -> bytes:
    """With 7-bit weights, the graph fits in a core's cache. The eighth bit would overflow on AVX2."""
    from onnxruntime.quantization import quantize_dynamic  # After `planning.runtime` has turned telemetry off.

    del graph.graph.value_info[:]  # The quantiser transposes weights, and would trip over their old shapes.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, SAMPLER_FILE)
        logging.disable(logging.WARNING)
        try:
            quantize_dynamic(graph, path, per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()
