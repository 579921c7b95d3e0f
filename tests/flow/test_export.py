import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from cnp_planner import flow


def test_one_condition_serves_all_the_noise_and_runs_the_predictor_once(make_models):
    field, predictor = make_models()
    rows = []
    predictor.network.register_forward_hook(lambda module, inputs, output: rows.append(len(inputs[0])))
    sampler, noise, condition = flow.Sampler(field, predictor, flow.FixedStep(2)), torch.randn(8, 2), torch.randn(1, 1)
    assert_close(sampler(noise, condition), sampler(noise, condition.repeat(8, 1)))
    assert rows == [1, 8]


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*The axis name")
@pytest.mark.parametrize("shared_condition", [False, True])
def test_the_euler_sampler_exports_to_onnx_for_any_batch_size(make_models, tmp_path, shared_condition):
    def inputs(count):
        return torch.randn(count, 2), torch.randn(1 if shared_condition else count, 3)

    sampler = flow.Sampler(*make_models(conditions=3), flow.FixedStep(2)).eval()
    batch = {0: torch.export.Dim("batch")}
    shapes = (batch, None if shared_condition else batch)
    torch.onnx.export(sampler, inputs(4), tmp_path / "sampler.onnx", dynamic_shapes=shapes, verbose=False)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(tmp_path / "sampler.onnx", options)
    for count in (1, 7):
        noise, condition = inputs(count)
        (samples,) = session.run(None, {"noise": noise.numpy(), "condition": condition.numpy()})
        assert_close(torch.from_numpy(samples), sampler(noise, condition))
