"""The errors that users see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LONGEST_LISTING, LONGEST_NAME = 40, 200


class HarnessError(Exception):
    """Base of every error that the harness raises on purpose."""


class SetupError(HarnessError):
    """Bad input, found before any trial. Commands exit 4."""


class SimulationError(HarnessError):
    """A trial gave no result: the physics diverged or its worker died."""


class NotApplicable(HarnessError):  # noqa: N818
    """A scenario does not apply to this policy, robot or engine. The run lists it with the reason."""


@contextmanager
def files_at_fault() -> Iterator[None]:
    """A path that the system refuses is bad set-up, wherever it is first touched."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        raise SetupError(f"{error.filename}: {error.strerror}.") from None


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """Describe a bad name, with the nearest valid one and the other choices."""
    name, choices = name[:LONGEST_NAME], [choice[:LONGEST_NAME] for choice in valid]
    nearest = get_close_matches(name, choices, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = ", ".join(choices[:LONGEST_LISTING]) + (", ..." if len(choices) > LONGEST_LISTING else "")
    return f"unknown {kind} {name!r}.{hint} Valid: {listing or 'none'}."
