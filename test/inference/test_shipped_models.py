import pytest

from crowd_nodes.crowd.localizer import LocalizerSettings
from crowd_nodes.detection.detector import DetectorSettings
from crowd_nodes.evaluation.images import evaluate_boxes, evaluate_points
from crowd_nodes.evaluation.labels import read_labels
from crowd_nodes.inference.catalog import shipped_models
from crowd_nodes.inference.engine import EngineSettings, Session


def test_they_fit_their_budget():
    assert {"lite", "ca-yolov5s"} <= set(shipped_models())
    assert sum(path.stat().st_size for path in shipped_models().values()) <= 80e6


@pytest.mark.parametrize("name", shipped_models())
def test_each_states_its_data_and_terms(name):
    model = Session(shipped_models()[name], EngineSettings()).info()
    assert model.training_data
    assert "non-commercial" in model.licence


def test_lite_on_dronecrowd(shared_data):
    figures = evaluate_points(LocalizerSettings(), read_labels(shared_data / "dronecrowd")).figures
    assert figures["mean of clips"]["L-mAP"] >= 30


def test_the_detector_on_near_kitti_people(shared_data):
    figures = evaluate_boxes(DetectorSettings(), read_labels(shared_data / "stereo/kitti_object")).figures
    assert figures["all"]["near recall, riders"] >= 75
