"""Keeping memory, giving it back, and running out of it. Importing this does not import PyTorch."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from footwork.core.errors import ModelError

_LARGEST_ON_HEAP = 32 << 20  # Bytes. Left alone, glibc's own threshold rises to this.


def release_memory() -> None:
    """Give back the gigabytes that finished work holds in reference cycles and in glibc's heap."""
    gc.collect()
    trim_heap()


def trim_heap() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def heap_kept() -> Iterator[None]:
    """Or else glibc gives back what each pass frees, and the next pass faults it in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    set_option, trim_threshold, mmap_threshold = ctypes.CDLL(None).mallopt, -1, -3
    set_option(mmap_threshold, _LARGEST_ON_HEAP)
    set_option(trim_threshold, -1)
    try:
        yield
    finally:
        set_option(trim_threshold, 2 * _LARGEST_ON_HEAP)


@contextmanager
def memory_remedy(remedy: str) -> Iterator[None]:
    """Turn a failed allocation into one line: "Out of memory while REMEDY."."""
    import torch

    try:
        yield
    except (MemoryError, RuntimeError) as error:
        exhausted = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if exhausted or "DefaultCPUAllocator" in str(error):
            raise ModelError(f"Out of memory while {remedy}.") from None
        raise
