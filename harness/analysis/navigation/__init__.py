"""The goal task's results as Gallant's table, with each failure sorted into a mode."""

from harness.analysis.navigation.modes import tabulate
from harness.analysis.navigation.record import Mode, Navigation

__all__ = ["Mode", "Navigation", "tabulate"]
