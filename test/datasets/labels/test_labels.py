import contextlib
import json
import re

import cv2
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels import read_labels

BOX, HEAD = [20, 10, 40, 70], [30, 17]
VOC = """<annotation>{}</annotation>"""
OBJECT = """<object><name>{}</name><difficult>{}</difficult><part><name>head</name></part>
<bndbox><xmin>21</xmin><ymin>11</ymin><xmax>40</xmax><ymax>70</ymax></bndbox></object>"""
KITTI = "{} 0 0 0 20 10 40 70 2 0.6 0.8 3 1 4 0\n"
PENN_FUDAN = """# Compatible with PASCAL Annotation Version 1.00
Bounding box for object 1 "PASpersonWalking" (Xmin, Ymin) - (Xmax, Ymax) : (21, 11) - (40, 70)"""
COCO = {
    "images": [{"id": 7, "file_name": "a.jpg"}],
    "categories": [{"id": 1, "name": "Person"}, {"id": 2, "name": "car"}],
    "annotations": [
        {"image_id": 7, "category_id": category, "bbox": [20, 10, 20, 60], "iscrowd": crowd}
        for category, crowd in ((1, 0), (1, 1), (2, 0))
    ],
}


def write(folder, files, images=("images/a.jpg",)):
    for name, content in {**dict.fromkeys(images), **files}.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            cv2.imwrite(str(path), np.zeros((100, 200, 3), np.uint8))
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize(
    ("files", "ignored"),
    [
        ({"labels/a.txt": "0 0.15 0.4 0.1 0.6\n"}, 0),
        ({"labels/a.txt": "0 0,15 0,4 0,1 0,6\n"}, 0),
        ({"labels/a.txt": "0 0.5 0.5 0.1 0.1\n1 0.15 0.4 0.1 0.6", "data.yaml": "names: [car, Person]"}, 0),
        ({"annotations/a.txt": "20,10,20,60,1,1,0,0\n5,5,9,9,0,0,0,0,\n1,1,9,9,1,4,0,0\n"}, 1),
        ({"Annotations/a.xml": VOC.format(OBJECT.format("person", 0) + OBJECT.format("person", 1))}, 1),
        ({"Annotations/a.XML": VOC.format(OBJECT.format(" Person ", 0) + OBJECT.format("dog", 0))}, 0),
        ({"label_2/a.txt": "".join(map(KITTI.format, ("Car", "Pedestrian", "DontCare"))), "calib/a.txt": "P0: 1"}, 1),
        ({"images/a.txt": PENN_FUDAN}, 0),
        ({"annotations/instances.json": json.dumps(COCO)}, 1),
        ({"instances.json": json.dumps(COCO).replace('"id": 7', '"id": "7"').replace('"id": 1', '"id": "1"')}, 1),
    ],
)
def test_box_formats_agree(tmp_path, files, ignored):
    [sample] = read_labels(write(tmp_path, files))
    assert sample.image == tmp_path / "images/a.jpg"
    np.testing.assert_allclose(sample.boxes, [BOX], atol=1e-4)
    np.testing.assert_allclose(sample.points, [HEAD], atol=1e-4)
    assert len(sample.ignored) == ignored


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n30.5,17\n8,9\n",
        "# heads\n#\n30.5,17\n#1,2\n8,9",
        "30.5 17\n8   9\n",
        "\ufeffX;Y\r\n30,5;17\r\n;\r\n\r\n8;9\r\n",
        'Heads counted on 3 May\n\nid, "Y", "X"\n1, 17, 30.5\n2, 9, 8\n',
        "y\tx\n17\t30.5\n9\t8\n",
    ],
)
def test_a_point_table_as_people_save_it(tmp_path, text):
    [sample] = read_labels(write(tmp_path, {"images/A.csv": text}))
    assert sample.points.tolist() == [[30.5, 17], [8, 9]]


def test_one_table_for_a_whole_set_may_name_empty_images(tmp_path):
    table = "Image;x;y\nb.jpg;;\nimages\\a.jpg;1;2\nA.JPG;3;4\n"
    write(tmp_path, {"heads.csv": table}, ("images/a.jpg", "images/b.jpg", "images/unlabelled.jpg"))
    for path in (tmp_path, tmp_path / "heads.csv"):
        assert [sample.points.tolist() for sample in read_labels(path)] == [[[1, 2], [3, 4]], []]


@given(
    st.lists(st.tuples(*[st.integers(-99, 99_999)] * 2), max_size=5),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.booleans(),
)
def test_any_points_survive_any_dialect(tmp_path_factory, tenths, separator, newline, header):
    rows = [("x", "y")] * header + [(str(x / 10), str(y / 10)) for x, y in tenths]
    folder = write(tmp_path_factory.mktemp("set"), {"a.csv": newline.join(map(separator.join, rows))})
    np.testing.assert_allclose(read_labels(folder)[0].points * 10, np.reshape(tenths, (-1, 2)), rtol=1e-6)


@given(st.sampled_from(["txt", "csv", "xml", "mat"]), st.binary(max_size=40) | st.text("0123 ,.;-\nxye<>", max_size=40))
def test_any_bytes_are_read_or_refused(tmp_path_factory, suffix, content):
    folder = write(tmp_path_factory.mktemp("set"), {f"a.{suffix}": content})
    try:
        assert np.isfinite(read_labels(folder)[0].points).all()
    except InputError as error:
        assert f"a.{suffix}" in str(error)


@given(
    st.sampled_from(
        [
            ("set.json", json.dumps(COCO)),
            ("a.xml", VOC.format(OBJECT.format("person", 0))),
            ("a.txt", KITTI.format("Pedestrian")),
            ("a.txt", PENN_FUDAN),
        ]
    ),
    st.data(),
)
def test_a_file_with_any_value_replaced_is_read_or_refused(tmp_path_factory, file, data):
    name, words = file[0], re.split(r"([\w.]+)", file[1])
    place = data.draw(st.sampled_from(range(1, len(words), 2)))
    words[place] = data.draw(st.sampled_from(["", "null", "[]", "{}", "-1", "1e999", "NaN", "x", "1, 2"]))
    with contextlib.suppress(InputError):
        assert np.isfinite(read_labels(write(tmp_path_factory.mktemp("set"), {name: "".join(words)}))[0].points).all()


def test_splits_that_reuse_names_keep_their_own_labels(tmp_path):
    write(tmp_path, {}, ("train_data/images/IMG_1.jpg", "test_data/images/IMG_1.jpg"))
    for split, x in (("test_data", 1.0), ("train_data", 2.0)):
        info = np.empty((1, 1), object)
        info[0, 0] = {"location": np.array([[x, 5.0, 99.0]]), "number": 1}
        (tmp_path / split / "ground_truth").mkdir()
        scipy.io.savemat(tmp_path / split / "ground_truth/GT_IMG_1.mat", {"image_info": info})
    assert [sample.points.tolist() for sample in read_labels(tmp_path)] == [[[1, 5]], [[2, 5]]]


def test_yolo_images_without_a_file_are_empty_and_fractions_follow_exif(tmp_path):
    write(tmp_path, {"labels/img10.txt": "0 0.5 0.5 1 1", "images/.DS_Store": "x"}, ("images/img2.jpg",))
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("L", (200, 100)).save(tmp_path / "images/img10.JPG", exif=turned)
    assert [sample.boxes.tolist() for sample in read_labels(tmp_path)] == [[], [[0, 0, 100, 200]]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no labelled images"),
        ({"a.csv": "x,y\n1,2\n3,four\n"}, "a.csv, line 3: 'four'"),
        ({"a.csv": "x,y\n1,two\n3,4\n"}, "a.csv, line 2: 'two'"),
        ({"a.csv": "x,y\n#DIV/0!,2\n3,4\n"}, "a.csv, line 2: '#DIV/0!'"),
        ({"a.csv": "1;2\n#N/A;4\n"}, "a.csv, line 2: '#N/A'"),
        ({"a.csv": 'x,y\n12,30\n"1,040",7\n'}, "line 3: 1,040 may have a decimal comma or a thousands mark"),
        ({"a.csv": "x,y\n1,5,2,5\n"}, "line 2: 4 values under a header of 2"),
        ({"a.csv": "1,2\n3\n4,5"}, "line 2"),
        ({"a.csv": "1,2\nnan,3"}, "line 2"),
        ({"a.csv": "x,y\n1,2".encode("utf-16")}, "not UTF-8"),
        ({"a.txt": "0 30 40 20 60"}, "fractions of 1"),
        ({"a.txt": "2 0.1 0.1 0.1 0.1"}, "classes other than 0"),
        ({"a.txt": "0 0.1 0.1 0.1 0.1", "classes.txt": "car\nbus"}, "no class is called person"),
        ({"a.xml": "<annotation><object>"}, "not a VOC label file"),
        ({"a.mat": ""}, "not a ShanghaiTech label file"),
        ({"set.json": '{"images": [], "categories": [{"id": 1, "name": "person"}]}'}, "'annotations' is missing"),
        ({"set.csv": "name,x,y\nother.jpg,1,2"}, "other.jpg, which is not there"),
        ({"labels/a.txt": "", "labels/a.xml": ""}, "keep one"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(write(tmp_path, files))


@pytest.mark.parametrize(
    ("folder", "images", "people"),
    [("aerial/visdrone", 441, 2764), ("aerial/manipal", 49, 714), ("aerial/unicamp", 30, 284)],
)
def test_public_sets_hold_as_many_people_as_their_authors_labelled(shared_data, folder, images, people):
    samples = read_labels(shared_data / folder)
    assert (len(samples), sum(len(sample.points) for sample in samples)) == (images, people)
