from pathlib import Path

import pytest

from crowd_nodes.ros.tools.parameter_tables import tables, with_fresh_tables

PAGES = sorted((Path(__file__).parents[3] / "docs").glob("*.md"))


@pytest.mark.parametrize(
    "path", [each for each in PAGES if "<!-- parameters:" in each.read_text()], ids=lambda path: path.name
)
def test_the_manuals_tables_are_those_of_the_settings(path):
    page = path.read_text(encoding="utf-8")
    assert page == with_fresh_tables(page), "run python -m crowd_nodes.ros.tools.parameter_tables docs/*.md"


def test_every_node_has_its_table():
    manual = "".join(path.read_text(encoding="utf-8") for path in PAGES)
    assert [name for name in tables() if f"<!-- parameters: {name} -->" not in manual] == []


def test_a_stale_table_is_replaced_and_the_text_round_it_stays():
    page = with_fresh_tables("Before\n<!-- parameters: drone_camera -->\n| `gone` | 1 |\n\n| After |\n")
    assert page.startswith("Before\n") and page.endswith("|\n\n| After |\n")
    assert "`gone`" not in page
    assert "| `jpeg_quality` | 90 | 1 to 100 |" in page
