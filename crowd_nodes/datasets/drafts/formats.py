"""Drafts as LabelMe and CVAT open them, marked as model-labelled."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crowd_nodes.datasets.drafts.drafting import Draft
from crowd_nodes.datasets.labels.marks import DRAFT_FLAG

CLASS_NAME = "person"
_SIDES = ("xtl", "ytl", "xbr", "ybr")


def labelme_file(image_name: str, draft: Draft) -> str:
    """LabelMe shows the flag as a tick box, which the user clears once the image is corrected."""
    shapes = [
        {
            "label": CLASS_NAME,
            "points": shape.astype(float).round(1).reshape(-1, 2).tolist(),
            "group_id": None,
            "shape_type": "point" if len(shape) == 2 else "rectangle",
            "flags": {},
        }
        for shape in draft.shapes
    ]
    document = {"version": "5.0.0", "flags": {DRAFT_FLAG: True}, "shapes": shapes, "imagePath": image_name}
    return json.dumps(document | {"imageData": None, "imageHeight": draft.size[1], "imageWidth": draft.size[0]})


def cvat_archive(drafts: Mapping[str, Draft]) -> bytes:
    """`CVAT 1.1`, by image name. CVAT shows the flag as a tag on each image."""
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    for field, text in (("name", DRAFT_FLAG), ("size", str(len(drafts))), ("mode", "annotation")):
        SubElement(task, field).text = text
    labels = SubElement(task, "labels")
    for name in (CLASS_NAME, DRAFT_FLAG):
        SubElement(SubElement(labels, "label"), "name").text = name
    for number, (name, draft) in enumerate(sorted(drafts.items())):
        image = SubElement(
            root, "image", id=str(number), name=name, width=str(draft.size[0]), height=str(draft.size[1])
        )
        SubElement(image, "tag", label=DRAFT_FLAG, source="auto")
        for shape in draft.shapes:
            values = [f"{value:.1f}" for value in shape]
            place = {"points": ",".join(values)} if len(shape) == 2 else dict(zip(_SIDES, values, strict=True))
            shared = {"label": CLASS_NAME, "source": "auto", "occluded": "0", "z_order": "0"}
            SubElement(image, "points" if len(shape) == 2 else "box", shared | place)
    indent(root)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations.xml", tostring(root, "utf-8", xml_declaration=True))
    return content.getvalue()
