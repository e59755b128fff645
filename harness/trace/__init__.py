"""What happened in one trial."""

from harness.trace.storage import read_trace, write_trace
from harness.trace.trace import Ending, NotMeasured, Trace, TraceInfo

__all__ = ["Ending", "NotMeasured", "Trace", "TraceInfo", "read_trace", "write_trace"]
