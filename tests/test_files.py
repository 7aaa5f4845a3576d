"""What saving may replace."""

import os

import pytest

from memnet_nb.files import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and links")


def save(path):
    with replacing(path) as temporary:
        temporary.write_text("new")


def test_a_read_only_file_stays(tmp_path):
    path = tmp_path / "best.safetensors"
    path.write_text("precious")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        save(path)
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


@posix_only
@pytest.mark.parametrize("name", ["pipe", "link"])
def test_a_pipe_stays(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    with pytest.raises(OSError, match="not a regular file"):
        save(tmp_path / name)
    assert (tmp_path / name).is_fifo()


@posix_only
def test_a_link_and_the_permissions_of_its_file_stay(tmp_path):
    (tmp_path / "private").touch(mode=0o600)
    (tmp_path / "link").symlink_to("private")
    save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
