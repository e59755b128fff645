"""The real robot is not the model, and the real floor is not the plane."""

import pytest

from harness.metrics import peak_tilt, recovery_time, upright, velocity_error, wobble
from harness.suite import GALLANT_RANGES, SUCCESS, Limit, Uniform, pushes_from_each_side, scenario

OFF_COURSE = Limit(
    "varied_velocity_error", warn=0.15, fail=0.3, why="Upright is not enough: it must still be steerable."
)
HALF_STEP = Limit("half_step_gap", warn=0.03, fail=0.1, why="A gait that needs one step size exploits the simulator.")
WIDE = Limit("wide_randomisation", warn=0.8, why="These are one paper's training ranges, which few policies claim.")


def pushed(envelope):
    return {side: envelope.usual(events=[push]) for side, push in pushes_from_each_side(envelope.push).items()}


@scenario(pushed)
def test_takes_a_push_while_moving(trials):
    """It stays up when pushed from any side, at any point of a stride."""
    trials.report(recovery_time, peak_tilt)
    assert trials.rate(upright) >= SUCCESS


def one_change_at_a_time(envelope):
    shift = Uniform(-0.03 * envelope.leg_length, 0.03 * envelope.leg_length)
    changes = {
        "low friction": {"friction": envelope.friction[0]},
        "high friction": {"friction": envelope.friction[1]},
        "payload": {"payload": envelope.payload},
        "mass": {"mass_scale": Uniform(0.95, 1.05)},
        "centre of mass": {"com_x": shift, "com_y": shift, "com_z": shift},
        "weak gains": {"kp_scale": 0.9, "kd_scale": 0.9},
        "strong gains": {"kp_scale": 1.1, "kd_scale": 1.1},
        "start pose": {"joint_noise": 0.1},
    }
    return {name: envelope.usual(**change) for name, change in changes.items()}


@pytest.mark.extended
@scenario(one_change_at_a_time, trials=32)
def test_tolerates_each_variation(trials):
    """Friction, payload, mass, centre of mass, gains and start pose, one at a time."""
    assert all([trials.rate(upright) >= SUCCESS, trials.by_case.median(velocity_error) <= OFF_COURSE])


def everything_at_once(envelope):
    shift = Uniform(-0.03 * envelope.leg_length, 0.03 * envelope.leg_length)
    return envelope.usual(
        friction=Uniform(*envelope.friction),
        payload=Uniform(0, envelope.payload),
        com_x=shift,
        com_y=shift,
        kp_scale=Uniform(0.9, 1.1),
        kd_scale=Uniform(0.9, 1.1),
        action_delay=Uniform(0, envelope.delay),
        sensor_noise=envelope.sensor_noise,
        sensor_bias=1.0,
    )


@pytest.mark.extended
@scenario(everything_at_once)
def test_tolerates_the_variations_together(trials):
    """Each trial is another plausible robot on another floor."""
    assert all([trials.rate(upright) >= SUCCESS, trials.median(velocity_error) <= OFF_COURSE])


@pytest.mark.extended
@scenario(lambda envelope: envelope.usual(sensor_noise=envelope.sensor_noise, sensor_bias=1.0))
def test_tolerates_sensor_noise_and_bias(trials):
    """Encoders, gyro and attitude are noisy and slightly off."""
    trials.report(wobble)
    assert all([trials.rate(upright) >= SUCCESS, trials.median(velocity_error) <= OFF_COURSE])


@scenario(lambda envelope: envelope.usual(restitution=Uniform(0.05, 0.4)), trials=5)
def test_on_a_bouncy_floor(trials):
    """The floor gives back up to 40% of each impact. That is beyond what gates, so this only warns."""
    assert trials.rate(upright) >= WIDE


@pytest.mark.extended
@scenario(lambda envelope: envelope.usual(**GALLANT_RANGES))
def test_under_wide_randomisation(trials):
    """The Gallant paper's training ranges. They are beyond what gates, so this only warns."""
    assert trials.rate(upright) >= WIDE


@pytest.mark.extended
@scenario(lambda envelope: {"usual step": envelope.usual(), "half step": envelope.usual(step_divisor=2)}, trials=10)
def test_behaves_alike_at_half_the_physics_step(trials):
    """The verdict does not depend on the simulator's step."""
    assert all([trials.rate(upright) >= SUCCESS, trials.spread(velocity_error) <= HALF_STEP])
