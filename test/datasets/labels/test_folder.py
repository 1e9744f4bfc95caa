import contextlib
import io
import json
import re
import zipfile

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
POINTS = [[30, 17], [8, 9]]
CVAT = '<annotations><version>1.1</version><image id="0" name="a.jpg" width="200" height="100">{}</image></annotations>'
STUDIO_BOX = {"x": 10, "y": 10, "width": 10, "height": 60, "rectanglelabels": ["Person"]}
STUDIO_POINTS = [{"x": x / 2, "y": y, "width": 0.3, "keypointlabels": ["head"]} for x, y in POINTS]


def labelme(name, kind, *outlines, group=None):
    shapes = [{"label": name, "points": points, "shape_type": kind, "group_id": group} for points in outlines]
    return json.dumps({"shapes": shapes, "imagePath": "..\\old name.jpg", "imageWidth": 200, "imageHeight": 100})


def studio(*values):
    result = [{"original_width": 200, "original_height": 100, "value": value} for value in values]
    submissions = [{"result": result}, {"result": [], "was_cancelled": True}]
    unfinished = {"data": {"image": "b.jpg"}, "annotations": [], "predictions": [{"result": result}]}
    return json.dumps([{"data": {"image": "/data/upload/3/0a1b2c3d-a.jpg"}, "annotations": submissions}, unfinished])


def matlab(**arrays):
    scipy.io.savemat(file := io.BytesIO(), arrays)
    return file.getvalue()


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
        ({"labels/a.txt": "0 0.1 0.1 0.2 0.3 0.15 0.7"}, 0),
        ({"labels/a.txt": "0 0.15 0.4 0.1 0.6 0.15 0.2 2"}, 0),
        ({"labels/a.txt": "0 0.15 0.4 0.1 0.6 0.15 0.2", "data.yaml": "names: [person]\nkpt_shape: [1, 2]"}, 0),
        ({"a.json": labelme("person", "polygon", [[20, 10], [30, 20]], [[40, 70], [30, 60]], group=1)}, 0),
        ({"all.xml": CVAT.format('<box label="person" xtl="0" ytl="30" xbr="60" ybr="50" rotation="90"/>')}, 0),
        ({"all.xml": CVAT.format('<ellipse label="person" cx="30" cy="40" rx="10" ry="30"/>')}, 0),
        ({"all.xml": CVAT.format('<mask label="person" left="20" top="10" width="20" height="60"/>')}, 0),
        ({"all.json": studio({**STUDIO_BOX, "x": 20, "width": 30, "height": 20, "rotation": 90})}, 0),
        ({"all.json": studio({"points": [[10, 10], [20, 30], [15, 70]], "polygonlabels": ["person"]})}, 0),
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
            ("a.txt", "0 0.1 0.1 0.2 0.3 0.15 0.7"),
            ("a.json", labelme("person", "circle", POINTS)),
            ("a.json", json.dumps({"img_id": "a.jpg", "points": POINTS})),
            ("all.json", studio({**STUDIO_BOX, "rotation": 9}, *STUDIO_POINTS)),
            ("all.xml", CVAT.format('<points label="head" points="1,2"/><polygon label="man" points="1,2;3,4"/>')),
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
        ({"a.csv": "x;y\n12;30\n1.040;7\n"}, "line 3: 1.040 may have a decimal point or a thousands mark"),
        ({"a.csv": "1,2\n3\n4,5"}, "line 2"),
        ({"a.csv": "1,2\nnan,3"}, "line 2"),
        ({"a.csv": "x,y\n1,2".encode("utf-16")}, "not UTF-8"),
        ({"a.txt": "0 30 40 20 60"}, "fractions of 1"),
        ({"a.txt": "2 0.1 0.1 0.1 0.1"}, "classes other than 0"),
        ({"a.txt": "0 0.1 0.1 0.1 0.1", "classes.txt": "car\nbus"}, "no class is called person"),
        ({"a.xml": "<annotation><object>"}, "not a VOC label file"),
        ({"a.mat": ""}, "not a ShanghaiTech, UCF-QNRF or NWPU-Crowd label file"),
        ({"set.json": '{"images": [], "categories": [{"id": 1, "name": "person"}]}'}, "'annotations' is missing"),
        ({"set.csv": "name,x,y\nother.jpg,1,2"}, "other.jpg, which is not there"),
        ({"labels/a.txt": "", "labels/a.xml": ""}, "keep one"),
        ({"a.txt": "3 0.1 0.1 0.1 0.1", "classes.txt": "person"}, "line 1: the set names no class 3"),
        ({"a.json": labelme("person", "line", POINTS)}, "a person in a.jpg has no usable box"),
        ({"a.json": labelme("person", "point", POINTS).replace("200", "400")}, "drawn on an image of 400x100"),
        ({"a.json": labelme("person", "point", POINTS), "all.xml": CVAT.format("")}, "label it differently"),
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


def one_mark(name):
    """A set of each format that has classes, with BOX as its only mark."""
    return [
        {"a.xml": VOC.format(OBJECT.format(name, 0))},
        {"a.txt": "0 0.15 0.4 0.1 0.6", "data.yaml": f"names: ['{name}', person]"},
        {"a.txt": KITTI.format(name)},
        {"set.json": json.dumps(COCO | {"annotations": COCO["annotations"][2:]}).replace("car", name)},
        {"a.json": labelme(name, "rectangle", [[40, 70], [20, 10]])},
        {"annotations.xml": CVAT.format(f'<box label="{name}" xtl="20" ytl="10" xbr="40" ybr="70"/>')},
        {"export.json": studio({**STUDIO_BOX, "rectanglelabels": [name]})},
    ]


@pytest.mark.parametrize("kind", range(7))
def test_no_set_is_empty_because_of_a_class_name(tmp_path, kind):
    [heads] = read_labels(write(tmp_path / "heads", one_mark("Head")[kind]))
    assert heads.points.tolist() == [[30, 40]] and heads.boxes is None
    [people] = read_labels(write(tmp_path / "people", one_mark("Walking_Pedestrians")[kind]))
    assert people.boxes.tolist() == [BOX]
    for name in ("fan", "crowd"):
        with pytest.raises(InputError, match=f"in use: {name}; list .* person_classes.txt"):
            read_labels(write(tmp_path / name, one_mark(name)[kind]))
        assert read_labels(write(tmp_path / name, {"person_classes.txt": name.upper()}))[0].boxes.tolist() == [BOX]
    with pytest.raises(InputError, match="names fun, which the labels do not have"):
        read_labels(write(tmp_path / "fan", {"person_classes.txt": "fun"}))


def test_a_mistyped_class_is_told(tmp_path, caplog):
    read_labels(write(tmp_path, {"a.xml": VOC.format(OBJECT.format("person", 0) + OBJECT.format("preson", 0))}))
    assert "not read as people: preson (1)" in caplog.text


@pytest.mark.parametrize("text", ['x,y\n"1,208.5",9', "x;y\n1.208,5;9", "x;y\n1\xa0208,5;9"])
def test_thousands_marks_that_can_mean_nothing_else_are_read(tmp_path, text):
    assert read_labels(write(tmp_path, {"a.csv": text}))[0].points.tolist() == [[1208.5, 9]]


def test_a_street_with_only_cars_is_empty(tmp_path):
    assert not len(read_labels(write(tmp_path, {"a.txt": KITTI.format("Car")}))[0].points)


def test_a_head_inside_a_body_is_the_same_person(tmp_path):
    rows = "0 0.15 0.4 0.1 0.6\n1 0.14 0.15 0.02 0.04\n1 0.18 0.5 0.02 0.04"
    [sample] = read_labels(write(tmp_path, {"a.txt": rows, "classes.txt": "person\nhead"}))
    np.testing.assert_allclose(sample.points, [[28, 15], [36, 50]], atol=1e-4)


def test_sets_in_one_folder_keep_their_own_class_numbers(tmp_path):
    rows = "0 0.15 0.4 0.1 0.6\n1 0.5 0.5 0.1 0.1\n1 0.7 0.5 0.1 0.1"
    write(tmp_path / "first", {"a.txt": rows, "data.yaml": "names: [person, car]"})
    write(tmp_path / "second", {"a.txt": rows, "data.yaml": "names: {0: car, 1: person}"})
    assert [len(sample.points) for sample in read_labels(tmp_path)] == [1, 2]


@pytest.mark.parametrize("preview", ["AnnotationsVisualization", "previews", "vis", "z_thumbnails"])
@pytest.mark.parametrize("kind", [0, 3])
def test_a_folder_of_previews_is_passed_over(tmp_path, preview, kind):
    write(tmp_path, one_mark("person")[kind], ("JPEGImages/a.jpg", f"{preview}/a.jpg"))
    assert [sample.image.parent.name for sample in read_labels(tmp_path)] == ["JPEGImages"]


@pytest.mark.parametrize(
    "files",
    [
        {"gt/a.txt": "30 17 12 14 1 0\n8 9 5 5 3 1\n", "image_labels.txt": "a,2,stadium,0,0"},
        {"jsons/a.json": json.dumps({"img_id": "a.jpg", "human_num": 2, "points": POINTS})},
        {"a_ann.mat": matlab(annPoints=POINTS)},
        {"mats/a.mat": matlab(annPoints=POINTS), "jsons/a.json": json.dumps({"img_id": "a.jpg", "points": POINTS})},
        {"annotations.xml": CVAT.format('<tag label="night"/><points label="person" points="30,17;8,9"/>')},
        {"a.json": labelme("person", "point", POINTS[:1], POINTS[1:])},
        {"export.json": studio(*STUDIO_POINTS)},
        {"export.json": json.dumps([{"img": "/data/local-files/?d=x/a.jpg", "annotation_id": 1, "kp": STUDIO_POINTS}])},
        {
            "export.csv": 'annotation_id,image,kp\n1,s3://b/a.jpg,"{}"'.format(
                json.dumps(STUDIO_POINTS).replace('"', '""')
            )
        },
        {"set.csv": 'name,note,x,y\na.jpg,"by the\n\n# gate; ""A""",30,17\na.jpg,5" off,8,9\n'},
        {"a.csv": 'x,y,note\r\n30,17,\r\n8,9,"two;\r\n1,2"'},
    ],
)
def test_point_formats_agree(tmp_path, files):
    [sample] = read_labels(write(tmp_path, files))
    np.testing.assert_allclose(sample.points, POINTS, atol=1e-4)
    assert sample.boxes is None


def test_an_export_is_read_from_its_zip_file_with_the_images_beside_it(tmp_path):
    with zipfile.ZipFile(write(tmp_path, {}) / "task.zip", "w") as archive:
        archive.writestr("labels/0a1b2c3d-a.txt", "0 0.15 0.4 0.1 0.6")
    [sample] = read_labels(tmp_path / "task.zip")
    assert (sample.image, sample.boxes.tolist()) == (tmp_path / "images/a.jpg", [BOX])
