import cv2
import numpy as np

from crowd_nodes.common.frame import Frame
from crowd_nodes.detection.stream import BlindnessWatch
from support.yard import scene, shot


def fault(image):
    return BlindnessWatch().fault(Frame(image, is_still=True))


def test_people_before_bare_walls_are_no_fault_but_a_lens_out_of_focus_is():
    sharp = shot(0)[0]
    room = cv2.GaussianBlur(sharp, (0, 0), 7)
    assert "out of focus" in fault(room)
    for x1, y1, x2, y2 in scene().targets.xyxy.astype(int):
        room[y1:y2, x1:x2] = sharp[y1:y2, x1:x2]
    assert fault(room) == ""


def test_glare_from_top_to_bottom_is_a_fault_and_a_white_sky_is_not():
    column, row = np.meshgrid(np.arange(640), np.arange(480))
    assert "partly blown out" in fault(np.where(column[..., None] > 420, np.uint8(255), shot(0)[0]))
    assert fault(np.where(row[..., None] < 160, np.uint8(255), shot(0)[0])) == ""
