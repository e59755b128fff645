"""The pytest plugin. Every pytest run in the environment loads it, so it imports nothing heavy until --policy."""

from itertools import combinations

import pytest

from harness.errors import SetupError
from harness.plugin.fixtures import (
    GATE,
    envelope,
    falsify,
    latency,
    margin,
    navigation,
    pair,
    recordings,
    run,
    subject,
    trials,
)
from harness.plugin.garbage import PausedCollector
from harness.plugin.importing import import_as_installed
from harness.plugin.no_policy import NoPolicy
from harness.plugin.options import OPTIONS, add_options, read_options

__all__ = ["envelope", "falsify", "latency", "margin", "navigation", "pair", "recordings", "run", "subject", "trials"]


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "extended: the quick tier runs this scenario in the first engine only")
    config.addinivalue_line("markers", "release_only: the quick tier leaves this test out")
    config.addinivalue_line("markers", "rig: this scenario runs on the rig alone")
    config.addinivalue_line("markers", "listens: this test means something on a rig that is not armed")
    options = config.stash[OPTIONS] = read_options(config)
    if config.option.help or config.option.collectonly or GATE in config.stash:  # an audit brings its own gate
        return
    if options.policy is None:
        config.pluginmanager.register(NoPolicy(config))
        return
    import_as_installed(config)
    config.pluginmanager.register(PausedCollector(config))
    from harness.plugin.session import open_gate

    try:
        open_gate(config, options, options.policy)
    except SetupError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Make the engine a parameter, so that `-k pybullet` selects it."""
    if "harness_engines" not in metafunc.fixturenames:
        return
    options = metafunc.config.stash[OPTIONS]
    choices: list[tuple[str, ...]] = [(engine,) for engine in options.engines]
    on_rig: list[tuple[str, ...]] = [(options.rig.name,)] if options.rig else []
    if "pair" in metafunc.fixturenames:
        on_rig = [(options.engines[0], *rig) for rig in on_rig]
        choices = [*combinations(options.engines, 2), *on_rig] or choices
    else:
        choices += on_rig
    if metafunc.definition.get_closest_marker("rig"):
        choices = on_rig or [("rig",)]
    if options.tier == "quick" and metafunc.definition.get_closest_marker("extended"):
        choices = choices[:1]
    metafunc.parametrize("harness_engines", choices, ids="-".join)
