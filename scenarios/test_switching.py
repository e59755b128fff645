"""Two policies share the robot: this one walks, and the contract's companion stands."""

import pytest

from harness.metrics import response, switch_jump, upright
from harness.suite import SUCCESS, Command, Limit, Push, Scenario, Stand, Switch, Uniform, scenario

JUMP = Limit("switch_jump", warn=0.6, fail=1.5, why="A new target far past the torque limit kicks the robot.")
RESUMES = Limit("resumes_walking", warn=0.75, fail=0.5, why="After the switch back it must walk as it did before.")

pytestmark = pytest.mark.extended


def walk_stand_walk(envelope):
    stop = [Command(Uniform(2, 3)), Switch(4, to="companion")]
    resume = [Switch(6, to="policy"), Command(6, vx=envelope.walk.vx)]
    return Scenario(envelope.walk, seconds=10, events=stop + resume)


@scenario(walk_stand_walk)
def test_walks_stands_and_walks_again(trials):
    """It stops, hands over to its companion, takes over again and walks on."""
    assert all(
        [trials.rate(upright) >= SUCCESS, trials.median(switch_jump) <= JUMP, trials.median(response) >= RESUMES]
    )


def pushed_after_the_switch(envelope):
    push = Push(3, (Uniform(-envelope.push, envelope.push), Uniform(-envelope.push, envelope.push)))
    return Scenario(Stand(), seconds=6, events=[Switch(1, to="companion"), push])


@scenario(pushed_after_the_switch, trials=10)
def test_companion_takes_a_push(trials):
    """The companion holds the stance that it is handed."""
    assert trials.rate(upright) >= SUCCESS
