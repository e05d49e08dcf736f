import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import mdltable as mdl
from mdltable import parallel


def test_items_run_side_by_side_and_keep_their_order(monkeypatch):
    monkeypatch.setenv("MDLTABLE_THREADS", "3")
    together = threading.Barrier(3, timeout=30)

    def work(item):
        together.wait()
        return -item

    assert parallel.thread_map(work, range(9), "work") == [-item for item in range(9)]


def test_an_interrupt_drops_the_items_that_have_not_begun(monkeypatch):
    monkeypatch.setenv("MDLTABLE_THREADS", "2")
    begun = []

    def work(item):
        begun.append(item)
        if not item:
            raise KeyboardInterrupt
        time.sleep(0.02)

    with pytest.raises(KeyboardInterrupt):
        parallel.thread_map(work, range(1000), "work")
    assert len(begun) < 500


def test_only_long_work_shows_progress(monkeypatch, capsys):
    assert list(parallel.progress(range(3), "counting")) == [0, 1, 2]
    assert not capsys.readouterr().err
    monkeypatch.setattr(parallel, "QUIET_SECONDS", 0)
    list(parallel.progress(range(3), "counting"))
    assert "counting" in capsys.readouterr().err


@pytest.mark.parametrize("setting", ["0", "-1", "two", "1.5"])
def test_a_bad_number_of_threads_is_named(monkeypatch, setting):
    monkeypatch.setenv("MDLTABLE_THREADS", setting)
    with pytest.raises(mdl.InputError, match="MDLTABLE_THREADS"):
        mdl.simulate.tradition(4, 50).variants.mdl.distances()


def test_support_is_the_same_on_one_thread_an_executor_and_processes(monkeypatch):
    variants = mdl.simulate.tradition(10, 60).variants

    def support(**options):
        return variants.mdl.stemma("mst", bootstrap=12, **options).edges["support"].tolist()

    monkeypatch.setenv("MDLTABLE_THREADS", "1")
    alone = support()
    assert len(set(alone)) > 1
    with ThreadPoolExecutor(3) as executor:
        assert support(executor=executor) == alone
    monkeypatch.setenv("MDLTABLE_THREADS", "2")
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", 0)
    assert support() == alone
