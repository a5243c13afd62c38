"""The cache key, and recovery from a corrupted or unwritable numba cache."""

import errno
import importlib.util
import os
import sys
from pathlib import Path

import numba
import pytest

from marginlab.core import jit
from marginlab.core.jit import warm_up

SOURCE = "def add_one(x):\n    return x + 1\n"


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    for module in (jit, warm_up):
        monkeypatch.setattr(module, "get_cache_directory", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def count_cache_hits(tmp_path, cache_directory):
    """Return a function that loads and calls a loop as a new process would, and returns its cache hit count."""
    (path := tmp_path / "loop.py").write_text(SOURCE)

    def load_and_count_hits():
        spec = importlib.util.spec_from_file_location(__name__, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        loop = jit.jit_compile(module.add_one)
        assert loop(41) == 42
        return loop._machine_code.stats.cache_hits.total()

    return load_and_count_hits


CORRUPTIONS = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed in part": lambda content: content[:40] + bytes(len(content) // 2) + content[40 + len(content) // 2 :],
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize("suffix", ["nbi", "nbc", "checksum"])
def test_corrupted_cache_file_is_rebuilt(count_cache_hits, cache_directory, suffix, corruption):
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]
    [path] = cache_directory.rglob(f"*.{suffix}")
    path.write_bytes(CORRUPTIONS[corruption](path.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


def test_failed_cache_write_does_not_stop_the_loop(count_cache_hits, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", raise_disk_full)
        assert [count_cache_hits(), count_cache_hits()] == [0, 0]
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


def test_loop_runs_if_the_cache_directory_cannot_be_created(count_cache_hits, cache_directory):
    cache_directory.write_text("a file")
    assert count_cache_hits() == 0


def test_corrupted_cache_is_not_complete(count_cache_hits, cache_directory):
    count_cache_hits()
    assert not warm_up._is_cache_complete()
    warm_up._mark_cache_complete()
    assert warm_up._is_cache_complete()
    next(cache_directory.rglob("*.nbi")).write_bytes(b"")
    assert not warm_up._is_cache_complete()


def test_cache_is_not_complete_for_an_additional_warm_up_module(count_cache_hits, monkeypatch):
    count_cache_hits()
    monkeypatch.setattr(jit, "_warm_up_module_names", {"marginlab.core.learners.warm_up"})
    warm_up._mark_cache_complete()
    jit.register_warm_up_module("marginlab.app.rendering.warm_up")
    assert not warm_up._is_cache_complete()


def test_compiler_subprocess_imports_nothing_from_the_working_directory(tmp_path, cache_directory, monkeypatch):
    """This process sees an empty `cache_directory`, so it starts the subprocess, which uses the real cache."""
    monkeypatch.chdir(tmp_path)
    for module_name in ("random", "numpy"):
        Path(f"{module_name}.py").write_text("open('imported', 'w')")
    monkeypatch.setattr(warm_up, "call_all_jit_functions", lambda: None)
    warm_up.load_compiled_loops()
    assert not Path("imported").exists()


def test_cache_directory_depends_on_python_numba_cpu_and_sources(tmp_path, monkeypatch):
    def write_source(directory_name, text="@jit_compile"):
        (path := tmp_path / directory_name / "package" / "loop.py").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (1, 1))
        monkeypatch.setattr(jit, "_SOURCE_DIRECTORIES", [tmp_path / directory_name])

    changes = [
        lambda: write_source("first"),
        lambda: write_source("second"),
        lambda: write_source("second", "@register_jit_helper()"),
        lambda: os.utime(tmp_path / "second" / "package" / "loop.py", (2, 2)),
        lambda: monkeypatch.setattr(sys, "version", "3.99"),
        lambda: monkeypatch.setattr(numba, "__version__", "9.9"),
        lambda: monkeypatch.setattr(numba.config, "CPU_NAME", "another"),
    ]
    directories = set()
    for apply_change in changes:
        apply_change()
        directories |= {jit.get_cache_directory.__wrapped__(), jit.get_cache_directory.__wrapped__()}
    assert len(directories) == len(changes)
