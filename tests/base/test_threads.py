import threading

import pytest
from threadpoolctl import threadpool_info

from playlens.base import threads


@pytest.mark.parametrize(("asked", "expected"), [("3", 3), ("", 5), ("0", 5), ("4,2", 5)])
def test_the_cores_are_the_quota_unless_fewer_or_more_are_asked_for(monkeypatch, asked, expected):
    monkeypatch.setattr(threads, "_allowed", lambda: 5)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.cores() == expected


def test_work_is_shared_and_comes_back_in_order(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    meeting = threading.Barrier(2, timeout=30)
    assert list(threads.in_parallel(lambda n: (meeting.wait(), n)[1], range(6))) == list(range(6))


def test_every_blas_gets_one_thread():
    with threads.single_threaded():
        assert {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"} == {1}
