"""Read a robot's log, through a mapping file, into a trace."""

from harness.recording.importing import import_log, load_recording

__all__ = ["import_log", "load_recording"]
