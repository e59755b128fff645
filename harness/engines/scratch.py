"""A place for the files from which an engine loads a model."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

PREFIX = "harness-model-"
ABANDONED_SECONDS = 600


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder to keep only while a model loads. Those that killed workers left behind are removed too."""
    for folder in Path(gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):  # it has just gone, or is another user's
            if folder.lstat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(folder)
    with TemporaryDirectory(prefix=PREFIX) as name:
        yield Path(name)
