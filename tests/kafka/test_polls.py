"""How many records a worker asks for at once."""

from judou_stream.kafka.polls import FIRST_RECORDS, next_limit


def limits_in_a_backlog(limit, seconds_a_record):
    limits = [limit]
    for _ in range(10):
        limits.append(next_limit(limits[-1], limits[-1], limits[-1] * seconds_a_record))
    return limits


def test_a_cheap_record_does_not_let_a_slow_model_take_minutes_of_a_backlog():
    limits = limits_in_a_backlog(next_limit(FIRST_RECORDS, records=1, seconds=0.0005), seconds_a_record=0.04)
    assert max(limits) == limits[-1] == 50


def test_a_fast_model_soon_takes_full_polls_and_keeps_them_through_light_traffic():
    limits = limits_in_a_backlog(FIRST_RECORDS, seconds_a_record=0.0004)
    assert limits[7:] == [2048] * 4
    assert next_limit(2048, records=3, seconds=0.002) == 2048


def test_a_poll_that_was_slow_shrinks_the_next_at_once_but_never_to_nothing():
    assert next_limit(2048, records=2048, seconds=64) == 64
    assert next_limit(64, records=1, seconds=30) == 1
