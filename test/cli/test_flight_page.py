from pathlib import Path

from crowd_nodes.cli.main import main
from support.manual import run_page


def test_the_walk_through_runs_as_written_and_its_report_has_what_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(Path(__file__).parents[2] / "docs/flight_to_report.md", main)
    report = Path("results/report.html").read_text(encoding="utf-8")
    for part in ("People in all", "Densest", "Zones and lines", "Busiest frames"):
        assert part in report
    assert Path("results/annotated.mp4").stat().st_size
