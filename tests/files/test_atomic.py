import os
import stat

import pytest

from askless.errors import InputError
from askless.files.atomic import atomic_path


def test_the_file_appears_only_on_success(tmp_path):
    path = tmp_path / "out.csv.gz"
    with atomic_path(path) as draft:
        draft.write_text("new")
        assert draft.name.endswith(".csv.gz")
        assert not path.exists()
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupt_keeps_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_are_normal_or_kept(tmp_path):
    plain, new, private = tmp_path / "plain", tmp_path / "new", tmp_path / "private"
    plain.touch()
    private.touch(0o600)
    with atomic_path(new), atomic_path(private):
        pass
    assert new.stat().st_mode == plain.stat().st_mode
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_a_link_is_followed(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    with atomic_path(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (tmp_path / "target").read_text() == "new"


def test_a_pipe_is_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with atomic_path(pipe) as draft:
        assert draft == pipe
    assert pipe.is_fifo()


@pytest.mark.parametrize(("name", "message"), [("gone/out", "no folder"), (".", "is a folder")])
def test_a_bad_place_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message), atomic_path(tmp_path / name):
        pass
