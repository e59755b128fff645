"""A pytest plugin for regressions.py: worsens every trial, and leaves the scenarios' identity alone."""

from dataclasses import replace

from harness.scenario import Scenario


def pytest_addoption(parser):
    parser.addoption("--gain", type=float, default=1.0)
    parser.addoption("--extra-delay", type=float, default=0.0)


def pytest_configure(config):
    gain, delay, draw = config.option.gain, config.option.extra_delay, Scenario.trial

    def draw_worse(scenario, index, seed=0):
        trial = draw(scenario, index, seed)
        drawn = trial.variations
        gains = {"kp_scale": gain * drawn.kp_scale, "kd_scale": gain * drawn.kd_scale}
        return replace(trial, variations=replace(drawn, **gains, action_delay=drawn.action_delay + delay))

    Scenario.trial = draw_worse
