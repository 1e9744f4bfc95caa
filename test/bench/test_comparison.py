from crowd_nodes.bench.comparison import DETECTOR, LOCALIZER, YOLO, compare

EAGER_MS = "eager torch at 640x640, ms"


def test_yolo_is_compared_on_the_same_engine_and_precision():
    ratios = compare(
        {
            "tracking": {"500 people, ms": 1, "5,000 people, ms": 1},
            "ground": {"verifying by relief, ms": 1, "detecting, ms": 1},
            LOCALIZER: {"cpu fp32, ms": 100, "openvino fp32, ms": 80, "as set, ms": 80},
            DETECTOR: {"as set, ms": 40},
            YOLO: {"cpu fp32, ms": 200, "openvino fp32, ms": 240, "openvino int8, ms": 9, EAGER_MS: 60},
        }
    )
    assert {name: ratio for name, ratio in ratios.items() if "YOLO" in name} == {
        "YOLO11n / PDNet, both cpu fp32": 2,
        "YOLO11n / PDNet, both openvino fp32": 3,
        "YOLO11n, fastest in fp32 / PDNet as set": 2.5,
        "YOLO11n in eager torch / the detector as set": 1.5,
    }
