import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.stereo.labels import read_targets

TABLE = "name,x1,y1,x2,y2,label,distance_m\na.png,1.5,2,30,90,real,4.5\na.png,40,2,70,90,pseudo,\n"


def _read(folder, text):
    (folder / "labels.csv").write_text(text, encoding="utf-8", newline="")
    return read_targets(folder / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n\r\n"),
        "Lobby, Monday\n" + TABLE.replace("real", " Real ").replace("name,x1", "NAME,X1"),
        TABLE.replace(",", ";").replace(".5", ",5"),
        TABLE.replace("a.png", "left\\a.png").replace("real", "1").replace("pseudo", "-1"),
        "label,distance_m,name,x1,y1,x2,y2\nreal,4.5,a.png,1.5,2,30,90\npseudo,,a.png,40,2,70,90",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    targets = _read(tmp_path, text)["a.png"]
    assert targets.xyxy.tolist() == [[1.5, 2, 30, 90], [40, 2, 70, 90]]
    assert targets.real.tolist() == [True, False]
    assert targets.distance_m == pytest.approx([4.5, math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        (TABLE.splitlines()[0], "no labelled boxes"),
        (TABLE.replace("pseudo", "poster"), "line 3: the label must be real or pseudo"),
        (TABLE.replace("70", "20"), "line 3: x2 and y2"),
        (TABLE.replace("4.5", "far"), "line 2: 'far'"),
        (TABLE.replace("4.5", "-4"), "line 2: distance_m"),
    ],
)
def test_bad_labels_name_the_line_and_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        _read(tmp_path, text)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(0, len(TABLE)), st.integers(0, 4), st.text(',;"\n\t -.09eanx', max_size=4))
def test_a_damaged_table_is_read_or_refused(tmp_path_factory, place, lost, typed):
    try:
        by_name = _read(tmp_path_factory.getbasetemp(), TABLE[:place] + typed + TABLE[place + lost :])
    except InputError as error:
        assert "labels.csv" in str(error)
    else:
        assert all((targets.xyxy[:, 2:] > targets.xyxy[:, :2]).all() for targets in by_name.values())
