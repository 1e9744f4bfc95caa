import pytest
import torch

from crowd_nodes.learning.networks.pdnet import PdnetOutput
from crowd_nodes.learning.training.stitching import run_stitched


@pytest.mark.parametrize(("count", "picture"), [(16, (1, 32, 64)), (32, (2, 32, 64)), (6, (3, 8, 32)), (3, (3, 8, 16))])
def test_each_crop_gets_its_own_part_of_the_output_back(count, picture):
    def network(pictures):
        assert pictures.shape[:3] == picture
        return PdnetOutput(
            pictures[:, ::4, ::4, 0], pictures[..., :2].permute(0, 3, 1, 2), {8: pictures[:, None, ..., 2]}
        )

    crops = torch.rand(count, 8, 16, 3)
    output = run_stitched(network, crops)
    assert torch.equal(output.logit, crops[:, ::4, ::4, 0])
    assert torch.equal(output.offset_px, crops[..., :2].permute(0, 3, 1, 2))
    assert torch.equal(output.density[8][:, 0], crops[..., 2])
