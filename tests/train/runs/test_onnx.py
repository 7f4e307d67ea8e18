import onnxruntime
import pytest
import torch

from train.runs.onnx import Exported, export_onnx
from unshade.errors import UnshadeError
from unshade.models.card import ModelCard
from unshade.models.model import Model, load_model


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_onnx_matches_torch_at_any_size(tmp_path, recipe):
    torch.manual_seed(0)
    run = None
    if recipe == "paper":
        Model.untrained(ModelCard("paper", "paper"), torch.device("cpu")).save(
            run := tmp_path / "paper.safetensors"
        )
    export_onnx(run, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for size in [(64, 48), (37, 530)]:
        image, mask = torch.rand(1, 3, *size) + 0.1, torch.ones(1, 1, *size)
        mask[..., :9] = 0
        found = session.run(None, {"image": image.numpy(), "mask": mask.numpy()})
        for theirs, ours in zip(found, Exported(load_model(run, "cpu"))(image, mask), strict=True):
            torch.testing.assert_close(torch.from_numpy(theirs), ours.detach(), rtol=5e-3, atol=1e-4)
    with pytest.raises(UnshadeError, match="--overwrite"):
        export_onnx(run, tmp_path / "model.onnx")
