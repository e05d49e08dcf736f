import pytest

from mdltable import InputError
from mdltable.atomic import staged


def test_the_target_changes_only_at_the_end(tmp_path):
    (target := tmp_path / "tree.nwk").write_text("old")
    with staged(target) as draft:
        draft.write_text("new")
        assert (draft.name, target.read_text()) == ("tree.nwk", "old")
    assert target.read_text() == "new"
    assert list(tmp_path.iterdir()) == [target]


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path):
    def write():
        with staged(tmp_path / "tree.nwk") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match=r"tree\.nwk: No space left"):
        write()
    assert not list(tmp_path.iterdir())


def test_a_file_never_replaces_a_folder(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "notes").write_text("mine")
    with pytest.raises(InputError, match="Cannot write"), staged(tmp_path / "work") as draft:
        draft.write_text("new")
    assert (tmp_path / "work" / "notes").read_text() == "mine"


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with staged(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_a_private_file_stays_private(tmp_path):
    (target := tmp_path / "tree.nwk").touch(0o600)
    with staged(target) as draft:
        draft.write_text("new")
    assert target.stat().st_mode & 0o777 == 0o600
