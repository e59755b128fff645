"""Scenarios with no policy are bad set-up, never a run in which everything skips."""

import pytest

MESSAGE = "these scenarios need a policy. Pass --policy FILE, or see one run with `harness run --demo`."


class NoPolicy:
    """The plugin of a run that has no --policy. It does nothing to tests that are not scenarios."""

    def __init__(self, config: pytest.Config) -> None:
        self._is_worker = hasattr(config, "workerinput")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        wants_policy = any("harness_engines" in getattr(item, "fixturenames", ()) for item in items)
        if wants_policy and not self._is_worker:  # xdist cannot pass a worker's error on; its fixtures fail instead
            raise pytest.UsageError(MESSAGE)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not self._is_worker and report.longreprtext.strip().endswith(MESSAGE):
            pytest.exit(MESSAGE, returncode=pytest.ExitCode.USAGE_ERROR)
