import re
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = (ROOT / "pyproject.toml").read_text()


def test_a_robot_gets_pips_dependencies_except_those_of_its_distro():
    listed = re.findall(
        r'^    "(.*)",$', PYPROJECT.partition("\ndependencies = [")[2].partition("\n]")[0], re.MULTILINE
    )
    wanted = [each for each in listed if not each.startswith(("numpy", "opencv", "ros-"))]
    assert re.findall(r"^[^#\n].*", (ROOT / "requirements-robot.txt").read_text(), re.MULTILINE) == wanted


def test_both_installs_have_one_version():
    assert f'\nversion = "{ElementTree.parse(ROOT / "package.xml").findtext("version")}"' in PYPROJECT
