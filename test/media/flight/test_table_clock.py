from datetime import datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.media.flight.logs.table_clock import TableClock

SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%d/%m/%y %H:%M:%S", "%m/%d/%Y %I:%M %p"]


def starts(start, spelling, seconds=130):
    clock = TableClock()
    for elapsed_s in range(seconds):
        clock.add(f"{start + timedelta(seconds=elapsed_s):{spelling}}", elapsed_s)
    return clock.starts()


@given(
    st.datetimes(datetime(2015, 1, 1), datetime(2060, 1, 1), timezones=st.just(timezone.utc)),
    st.sampled_from(SPELLINGS),
)
def test_any_spelling_gives_the_start_to_the_second_and_a_doubtful_one_gives_both_days(start, spelling):
    start = start.replace(microsecond=0)
    found = starts(start, spelling)
    assert start in found
    assert len(found) == 1 or (start.day <= 12 and spelling[:3] in ("%d/", "%m/"))


def test_a_spreadsheets_count_of_days_is_a_date():
    clock = TableClock()
    clock.add("46174,3333333333", 5)
    assert clock.starts() == (datetime(2026, 6, 1, 7, 59, 55, tzinfo=timezone.utc),)


def test_minutes_that_never_tick_give_no_start():
    assert starts(datetime(2026, 6, 20, 8, 0, 10), "%d.%m.%Y %H:%M", seconds=40) == ()
