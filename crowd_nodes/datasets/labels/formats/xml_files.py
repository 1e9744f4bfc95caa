"""XML: Pascal VOC's file for each image, and CVAT's file for a whole task."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from crowd_nodes.datasets.labels.formats.parsing import parsing
from crowd_nodes.datasets.labels.marks import DRAFT_FLAG, NOWHERE, Box, Mark, Marked, bounds, point, turned
from crowd_nodes.datasets.labels.table import number, within_limit


def _root(path: Path) -> Element:
    root = ElementTree.fromstring(within_limit(path).read_bytes().lstrip())
    for element in root.iter():
        element.tag = element.tag.lower()
    return root


def read_voc(path: Path, image: Path) -> Marked:
    """Also the XML of the first LabelMe, which has outlines in place of boxes."""
    with parsing(path, "VOC"):
        root = _root(path)
        if root.tag != "annotation":
            raise ValueError(f"its root is <{root.tag}>, not <annotation>")
        kept = (item for item in root.findall("object") if not _is_set(item, "deleted"))
        marks = [Mark(item.findtext("name", "").strip(), _voc_box(item), _is_set(item, "difficult")) for item in kept]
        return Marked(image, marks, path)


def _is_set(item: Element, flag: str) -> bool:
    return item.findtext(flag, "").strip().lower() in ("1", "true")


def _voc_box(item: Element) -> Box:
    if outline := item.findall("polygon/pt"):
        return bounds([[number(corner.findtext(axis, "")) for axis in "xy"] for corner in outline])
    left, top, right, bottom = (
        number(item.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")
    )
    return left - 1, top - 1, right, bottom  # VOC counts pixels from 1


def read_cvat(path: Path) -> list[Marked]:
    """`CVAT for images` or `CVAT for video`; nothing for any other XML."""
    with parsing(path, "CVAT"):
        root = _root(path)
        if root.tag != "annotations":
            return []
        classes = tuple(name.text or "" for name in root.iterfind("meta//label/name"))
        found = []
        for image in root.findall("image"):
            marks = [mark for shape in image for mark in _cvat_marks(shape, shape.get("label", ""))]
            size = int(image.attrib["width"]), int(image.attrib["height"])
            is_draft = any(tag.get("label") == DRAFT_FLAG for tag in image.findall("tag"))
            found.append(Marked(Path(image.attrib["name"]), marks, path, classes=classes, size=size, is_draft=is_draft))
        frames: dict[int, list[Mark]] = defaultdict(list)
        for track in root.findall("track"):
            for shape in track:
                frames[int(shape.attrib["frame"])] += _cvat_marks(shape, track.attrib["label"])
        return found + [Marked(Path(f"frame_{at:06d}"), marks, path, classes=classes) for at, marks in frames.items()]


def _cvat_marks(shape: Element, name: str) -> list[Mark]:
    if shape.tag == "tag" or shape.get("outside") == "1":
        return []
    if shape.tag == "points":  # one shape may hold a whole crowd
        return [Mark(name, point(x, y)) for x, y in _cvat_points(shape)]
    box = _cvat_box(shape)
    if degrees := float(shape.get("rotation", 0)):
        box = turned(box, degrees, ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2))
    return [Mark(name, box)]


def _cvat_points(shape: Element) -> list[list[float]]:
    return [[float(value) for value in pair.split(",")] for pair in shape.attrib["points"].split(";")]


def _cvat_box(shape: Element) -> Box:
    def values(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    match shape.tag:
        case "box":
            return bounds(values("xtl", "ytl", "xbr", "ybr"))
        case "ellipse":
            x, y, across, down = values("cx", "cy", "rx", "ry")
            return x - across, y - down, x + across, y + down
        case "mask":
            left, top, width, height = values("left", "top", "width", "height")
            return left, top, left + width, top + height
        case "polygon":
            return bounds(_cvat_points(shape))
        case "skeleton":
            return bounds([_cvat_points(joint) for joint in shape.findall("points") if joint.get("outside") != "1"])
    return NOWHERE
