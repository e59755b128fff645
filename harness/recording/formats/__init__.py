"""The kinds of log. Each gives columns of numbers by name."""

from pathlib import Path

from harness.errors import SetupError
from harness.files import is_there
from harness.recording.formats.base import Log

TABLES, BAGS = (".csv", ".tsv", ".txt"), (".mcap", ".db3", ".bag")


def open_log(path: Path, messages: Path | None = None) -> Log:
    """By its suffix. A folder is a ROS 2 bag."""
    suffix = path.suffix.lower()
    if not is_there(path):
        raise SetupError("the log does not exist.")
    if not path.is_dir() and not path.is_file():
        raise SetupError("a log is read more than once, so it cannot be a pipe or a device. Save it as a file.")
    if path.is_dir() or suffix in BAGS:
        try:
            from harness.recording.formats.bag import Bag
        except ModuleNotFoundError as error:
            raise SetupError(f"bags need {error.name}. Install it with: pip install 'legged-harness[logs]'") from None
        return Bag(path, messages)
    if suffix in TABLES:
        from harness.recording.formats.table import Table

        return Table(path)
    if suffix == ".npz":
        from harness.recording.formats.archive import Archive

        return Archive(path)
    advice = " A pickle can run code, so none is loaded; save its arrays with numpy.savez."
    raise SetupError(
        f"a log is {', '.join((*TABLES, '.npz', *BAGS))} or a ROS 2 bag's folder, not {suffix or 'this'}."
        + advice * (suffix in (".pt", ".pth", ".pkl", ".pickle"))
    )
