import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from crowd_nodes.common.boxes import box_iou
from crowd_nodes.common.errors import InputError
from crowd_nodes.detection.detector import DetectorSettings, load_detector
from crowd_nodes.detection.own_yolo import OwnYolo
from crowd_nodes.detection.suppression import suppress
from crowd_nodes.inference.engine import Model
from crowd_nodes.inference.info import ModelInfo
from crowd_nodes.media.sources import open_source
from crowd_nodes.samples import PLAZA_CLIP

CELLS = 8**2 + 4**2 + 2**2  # of a 64x64 input
RED = np.full((100, 256, 3), (0, 0, 255), np.uint8)


def write_export(path, rows, names=None, kind=TensorProto.FLOAT, batch=1, **metadata):
    """Gives `rows` times the red of the top left pixel, which is 1 for RED only if it comes as RGB from 0 to 1."""
    constants = {
        "rows": np.stack([rows] * batch).astype(helper.tensor_dtype_to_np_dtype(kind)),
        "first": np.array([[0, 0, 0, 0]]),
    }
    graph = helper.make_graph(
        [helper.make_node("GatherND", ["images", "first"], ["red"]), helper.make_node("Mul", ["rows", "red"], ["out"])],
        "yolo",
        [helper.make_tensor_value_info("images", kind, [batch, 3, 64, 64])],
        [helper.make_tensor_value_info("out", kind, None)],
        [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata | ({"names": names} if names else {}))
    onnx.save(model, path)
    return DetectorSettings(model=str(path))


def padded(count, *rows):
    return np.vstack([rows, np.zeros((count - len(rows), len(rows[0])))])


@pytest.mark.parametrize(
    ("rows", "names", "kind"),
    [
        (padded(3 * CELLS, (15, 12, 10, 20, 1, 0.75, 0), (40, 12, 10, 20, 1, 0, 0.9)), None, TensorProto.FLOAT),
        (padded(3 * CELLS, (15, 12, 10, 20, 0.75, 1)), None, TensorProto.FLOAT16),
        (padded(CELLS, (15, 12, 10, 20, 0, 0.75), (40, 12, 10, 20, 0.9, 0)).T, "{0: 'car', 1: 'person'}", 1),
        (padded(300, (10, 2, 20, 22, 0.75, 0), (35, 2, 45, 22, 0.9, 2)), None, TensorProto.FLOAT),
    ],
    ids=["yolov5", "yolov5 half, one class", "yolov8", "end to end"],
)
def test_a_users_export_gives_its_people_in_the_images_pixels(tmp_path, rows, names, kind):
    boxes = load_detector(write_export(tmp_path / "m.onnx", rows, names, kind)).detect(RED)
    np.testing.assert_allclose(boxes.xyxy, [[40, 8, 80, 88]], atol=1e-3)
    assert boxes.score.tolist() == [0.75]


@pytest.mark.parametrize(
    ("rows", "names", "cause"),
    [(np.zeros(1000), None, "not a YOLO detector's"), (np.zeros((6, CELLS)), "['cat', 'dog']", "no class is called")],
)
def test_another_kind_of_model_is_refused_on_loading(tmp_path, rows, names, cause):
    with pytest.raises(InputError, match=cause):
        load_detector(write_export(tmp_path / "m.onnx", rows, names))


JOINTS = (7,) * 51
IN_FRACTIONS = (60 / 256, 0.48, 40 / 256, 0.8)
CLASSES = "{0: 'car', 1: 'person', 2: 'dog'}"


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (padded(CELLS, (15, 12, 10, 20, 0.75)).T, {"batch": 2}),
        (padded(CELLS, (15, 12, 10, 20, 0.75, *JOINTS)).T, {"names": "[person]", "task": "pose"}),
        (padded(300, (10, 2, 20, 22, 0.75, 0, *JOINTS)), {"names": "[person]", "task": "pose"}),
        (padded(300, (10, 2, 20, 22, 0.75, 1, *JOINTS[:32])), {"names": CLASSES, "task": "segment"}),
        (padded(300, (*IN_FRACTIONS, 0, 0.75, 0), (0.8, 0.5, 0.1, 0.1, 0.9, 0, 0)), {"names": CLASSES}),
        (padded(300, (*IN_FRACTIONS, 0.1, 0.75)), {"names": "[car, person]"}),
        (padded(300, (*IN_FRACTIONS, 0.75)), {}),
        (
            padded(300, (*IN_FRACTIONS, 0.75, 1), (0.8, 0.5, 0.1, 0.1, 0.9, 0)),
            {"names": CLASSES, "head": "RTDETRDecoder"},
        ),
    ],
    ids=["batch", "pose", "pose with NMS", "masks with NMS", "DETR", "DETR of 2", "DETR unnamed", "DETR top k"],
)
def test_other_heads_give_the_same_person(tmp_path, rows, options):
    boxes = load_detector(write_export(tmp_path / "m.onnx", rows, **options)).detect(RED)
    np.testing.assert_allclose(boxes.xyxy, [[40, 8, 80, 88]], atol=1e-3)
    assert boxes.score.tolist() == [0.75]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (padded(CELLS, (0.2, 0.2, 0.1, 0.3, 0.75)).T, {}, "not in pixels"),
        (padded(CELLS, (15, 12, 10, 20, -3)).T, {}, "not from 0 to 1"),
        (padded(CELLS, (15, 12, 10, 20, 0.75, 0.1)).T, {"task": "obb"}, "its task is obb"),
        (padded(CELLS, (15, 12, 10, 20, 0.75, 0)), {}, "no known layout"),
        (padded(300, (15, 12, 10, 20, 0.75, 0)), {}, "not corners"),
        (padded(300, (10, 2, 20, 22, 1, 0.75)), {}, "sixth column"),
        (padded(300, (0.1, 0.1, 0.3, 0.6, 0.75, 0)), {}, "could be corners"),
        (padded(300, (*IN_FRACTIONS, 0.75)), {"names": CLASSES}, "no known layout"),
        (padded(100, (-4, 3, -9, 1, -2, 5, 0)), {}, "no known layout"),
    ],
)
def test_an_output_that_is_not_understood_never_reads_as_nobody(tmp_path, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        load_detector(write_export(tmp_path / "m.onnx", rows, **options)).detect(RED)


@pytest.mark.parametrize("name", ["weights/best.onnx", "weights/best.pt", "yolo"])
def test_a_mistyped_path_is_not_taken_for_a_hub_name(name):
    with pytest.raises(InputError, match="no such file"):
        load_detector(DetectorSettings(model=name))


def test_our_model_sees_a_wide_frame_at_its_own_aspect_ratio():
    def run(batch):
        assert batch.shape == (1, 224, 640, 3)
        return [np.array([[[320.0, 0, 700, 193]]]), np.array([[0.9]])]

    model = Model(ModelInfo("boxes", 0.5, {"long_side_px": 640, "short_side_px": 320}, {}), run)
    boxes = OwnYolo(model, DetectorSettings()).detect(np.zeros((375, 1242, 3), np.uint8))
    np.testing.assert_allclose(boxes.xyxy, [[621, 0, 1242, 375]])


def test_twins_are_averaged_and_neighbours_kept():
    xyxy = np.array([(10, 10, 30, 70), (12, 10, 32, 70), (24, 10, 44, 70), (60, 10, 80, 70), (200, 0, 220, 9)], float)
    boxes = suppress(xyxy, np.array([0.9, 0.3, 0.8, 0.4, 0.9]), 0.5, 100, 100)
    np.testing.assert_allclose(boxes.xyxy, [(10.5, 10, 30.5, 70), (24, 10, 44, 70)])


def test_a_hugging_face_detector_by_name():
    pytest.importorskip("transformers")
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.hf_hub_download("facebook/detr-resnet-50", "config.json")
    except OSError:
        pytest.skip("facebook/detr-resnet-50 cannot be downloaded")
    detector = load_detector(DetectorSettings(model="facebook/detr-resnet-50", threshold=0.9, image_size=800))
    seen = []
    detector._pipeline.model.register_forward_pre_hook(lambda _, __, inputs: seen.append(inputs), with_kwargs=True)
    boxes = detector.detect(next(iter(open_source(PLAZA_CLIP))).image[140:340, 220:700])
    walkers = np.array([(32, 80, 64, 170), (279, 17, 310, 93), (420, 98, 466, 183)])
    assert (box_iou(walkers, boxes.xyxy).max(axis=1) > 0.6).all()
    assert seen[0]["pixel_values"].shape[-2:] == (333, 800)
