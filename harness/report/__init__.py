"""Reports, made from a saved run alone."""

from harness.report.page import write_report

__all__ = ["write_report"]
