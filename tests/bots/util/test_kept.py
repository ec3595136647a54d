import errno
import os

import numpy as np
import pytest

from bots.util.kept import Kept, key_of

ARRAYS = {"weights": np.arange(6, dtype=np.float32).reshape(2, 3), "bias": np.array([7])}


def listed(arrays):
    return arrays and {name: (each.dtype, each.tolist()) for name, each in arrays.items()}


def test_arrays_come_back_as_they_were(tmp_path):
    Kept(tmp_path).save("key", ARRAYS)
    assert listed(Kept(tmp_path).load("key")) == listed(ARRAYS)


def test_a_damaged_file_gives_all_or_nothing(tmp_path):
    kept, file = Kept(tmp_path), tmp_path / "key.npz"
    kept.save("key", ARRAYS)
    whole = file.read_bytes()
    for at in range(0, len(whole), 3):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert listed(kept.load("key")) in (None, listed(ARRAYS))


def test_a_large_array_whose_shape_is_damaged_is_not_cut_short(tmp_path):
    kept, file = Kept(tmp_path), tmp_path / "key.npz"
    kept.save("key", {"weights": np.arange(50_000)})
    file.write_bytes(file.read_bytes().replace(b"(50000,)", b"(40000,)"))
    assert kept.load("key") is None


def test_what_is_replaced_goes_even_if_the_disk_is_full(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    Kept(tmp_path).save("old", ARRAYS)
    monkeypatch.setattr(np, "savez", fail)
    Kept(tmp_path).save("new", ARRAYS)
    assert list(tmp_path.iterdir()) == []


def test_what_cannot_be_removed_keeps_no_file_from_going(tmp_path):
    Kept(tmp_path).save("key", ARRAYS)
    for name in "abcdefgh":
        (tmp_path / name).mkdir()
    Kept(tmp_path).clear()
    assert not (tmp_path / "key.npz").exists()


def test_a_pickle_is_not_loaded(tmp_path):
    Kept(tmp_path).save("key", {"weights": np.array([{}], object)})
    assert Kept(tmp_path).load("key") is None


def test_a_folder_that_cannot_be_made_keeps_nothing(tmp_path):
    (tmp_path / "file").touch()
    kept = Kept(tmp_path / "file" / "fits")
    kept.save("key", ARRAYS)
    kept.clear()
    assert kept.load("key") is None


def test_the_oldest_go_when_there_is_no_room(tmp_path):
    kept = Kept(tmp_path, most_bytes=25_000)
    for age, key in enumerate("abc"):
        kept.save(key, {"weights": np.zeros(10_000, np.uint8)})
        os.utime(tmp_path / f"{key}.npz", (age, age))
    assert sorted(file.stem for file in tmp_path.iterdir()) == ["b", "c"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["ab", "c"], ["a", "bc"]),
        ([np.zeros((2, 3))], [np.zeros((3, 2))]),
        ([np.zeros(2, np.int32)], [np.zeros(2, np.float32)]),
        (["\ud800"], ["\ud801"]),
    ],
)
def test_different_parts_have_different_keys(one, other):
    assert key_of(one) != key_of(other)


def test_a_key_follows_a_files_contents(tmp_path):
    (file := tmp_path / "code.py").write_text("1")
    before = key_of([file])
    file.write_text("2")
    assert key_of([file]) != before
