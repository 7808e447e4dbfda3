import os
import signal
import time
from contextlib import closing

import pytest

from reportgen.runner.jobs import JobError, pack
from reportgen.runner.pool import Pool, Process


@pytest.fixture
def pool():
    with closing(Pool()) as pool:
        pool.add(Process(pack(int)))
        yield pool


def test_a_worker_stays_warm(pool):
    first, second = (pool.submit(os.getpid).result() for _ in range(2))
    assert first == second != os.getpid()


def test_a_crash_is_a_message_and_spares_the_next_job(pool):
    crash, after = pool.submit(int, "x"), pool.submit(int, "7")
    assert "ValueError" in str(crash.exception()) and after.result() == 7


def test_what_a_job_prints_is_not_taken_for_its_answer(pool):
    assert pool.submit(os.write, 1, b"noise").result() == 5


def test_a_job_past_its_limit_is_stopped(pool):
    slow, after = pool.submit(time.sleep, 60, limit=0.1), pool.submit(int, "7", limit=30)
    assert "time limit" in str(slow.exception()) and after.result() == 7


def test_warming_up_does_not_count_against_the_limit():
    with closing(Pool()) as pool:
        pool.add(Process(pack(time.sleep, 4)))
        assert pool.submit(int, "7", limit=3).result() == 7


def test_a_worker_that_never_warms_up_is_stopped(monkeypatch):
    monkeypatch.setattr("reportgen.runner.pool._SECONDS_TO_WARM_UP", 0)
    with closing(Pool()) as pool:
        pool.add(Process(pack(time.sleep, 600)))
        assert "time limit" in str(pool.submit(int, "7", limit=0.1).exception())


def test_a_killed_worker_costs_only_its_own_job(pool):
    killed, after = pool.submit(signal.raise_signal, signal.SIGKILL), pool.submit(int, "7")
    assert "killed" in str(killed.exception()) and after.result() == 7


def test_a_worker_killed_while_idle_costs_nothing(pool):
    worker = pool.submit(os.getpid).result()
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert pool.submit(os.getpid).result() != worker


def test_only_a_few_jobs_are_made_ahead(pool):
    made = []
    for done, (item, future) in enumerate(pool.each(abs, (made.append(k) or -k for k in range(50)))):
        assert future.result() == -item and len(made) <= done + 3
    assert len(made) == 50


def test_with_no_workers_errors_are_the_same():
    with pytest.raises(JobError, match="ValueError"):
        Pool().submit(int, "x").result()


def test_jobs_do_not_come_by_standard_input_which_would_hang_numpys_import_on_windows(pool):
    assert os.path.samestat(pool.submit(os.fstat, 0).result(), os.stat(os.devnull))
