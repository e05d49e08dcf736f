"""A save that is cut off, or runs beside loads and other saves."""

import itertools
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mdltable.errors import InputError
from mdltable.results.folder import read_folder, write_folder

OLD = {"list": b"a b", "a": b"old a", "b": b"old b"}
NEW = {"list": b"a c", "a": b"new a", "c": b"new c"}


def write(folder, files):
    write_folder(folder, files, "list", lambda at: ["list", *(at / "list").read_text().split()])


def read(folder, between=lambda: None):
    def read_all(fetch):
        try:
            listed = fetch("list")
            between()
            return {"list": listed} | {name: fetch(name) for name in listed.decode().split()}
        except OSError as error:
            raise InputError from error

    return read_folder(folder, "list", read_all)


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def before_each_step(patch, action):
    def preceded(function):
        return lambda *args, **options: (action(), function(*args, **options))[1]

    for name in "mkdir", "rename", "unlink", "rmdir", "fsync":
        patch.setattr(os, name, preceded(getattr(os, name)))


def test_a_kill_at_any_step_leaves_a_whole_result_that_can_be_replaced(tmp_path, monkeypatch):
    write(folder := tmp_path / "result", OLD)
    remains, busy = [], []

    def keep_what_a_kill_would_leave():
        if not busy:
            busy.append(True)
            remains.append(shutil.copytree(folder, tmp_path / str(len(remains))))
            busy.clear()

    with monkeypatch.context() as patch:
        before_each_step(patch, keep_what_a_kill_would_leave)
        write(folder, NEW)
    found = [read(left) for left in remains]
    assert [files for files, _ in itertools.groupby(found)] == [OLD, NEW]
    for left in remains:
        seen = visible(left)
        assert seen.items() <= OLD.items() or seen.items() <= NEW.items()
        assert "list" not in seen or seen in (OLD, NEW)
        write(left, OLD)
        assert sorted(os.listdir(left)) == sorted(OLD)  # noqa: PTH208
        assert visible(left) == OLD


def test_a_full_disk_leaves_the_earlier_result_and_nothing_else(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(28, "No space left on device")

    write(tmp_path / "result", OLD)
    monkeypatch.setattr(os, "fsync", refuse)
    for name in "result", "new":
        with pytest.raises(InputError, match="No space left"):
            write(tmp_path / name, NEW)
    assert {path.name for path in tmp_path.rglob("*")} == {"result", *OLD}
    assert visible(tmp_path / "result") == OLD


@pytest.mark.parametrize("new", [NEW, OLD | {"a": b"new a"}])
def test_a_load_that_a_save_overtakes_starts_again(tmp_path, new):
    write(tmp_path, OLD)
    saves = [new]
    assert read(tmp_path, lambda: saves and write(tmp_path, saves.pop())) == new


def test_saves_and_loads_side_by_side(tmp_path):
    write(tmp_path, OLD)
    with ThreadPoolExecutor(3) as pool:
        saves = [pool.submit(write, tmp_path, files) for files in [OLD, NEW] * 20]
        while not all(save.done() for save in saves):
            assert read(tmp_path) in (OLD, NEW)
    assert not any(save.exception() for save in saves)
    assert visible(tmp_path) in (OLD, NEW)


def test_the_folder_stays_with_its_permissions_and_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", OLD)
    tmp_path.chmod(0o710)
    for path in tmp_path.iterdir():
        path.chmod(0o600)
    write(".", NEW)
    assert visible(Path()) == NEW
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o710
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
