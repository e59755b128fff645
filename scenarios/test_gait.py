"""How the feet meet the ground in a steady walk. Every test here reads the same trials."""

from harness.metrics import (
    alternation,
    body_contact,
    cost_of_transport,
    double_support,
    duty_factor,
    foot_clearance,
    foot_drag,
    foot_slip,
    foot_spacing,
    gait_asymmetry,
    servo_error,
    stance_match,
    step_frequency,
    touchdown_force,
    wobble,
)
from harness.metrics.rewards import DEFINITIONS, walking_scores
from harness.suite import Limit, scenario

ALTERNATION = Limit("alternation", warn=0.9, fail=0.6, why="Below this a foot is hopping or never leaves the ground.")
CADENCE = Limit("cadence", warn=5, why="For each foot. Faster steps are vibration, which wears gearboxes.")
DUTY = Limit("duty_factor", warn=0.85, why="Feet that are down for longer than this are shuffling.")
STANCE = Limit("stance_match", warn=0.8, fail=0.65, why="A foot that ignores its clock matches the mask half the time.")
ASYMMETRY = Limit("gait_asymmetry", warn=0.08, fail=0.25, why="This much difference between the sides is a limp.")
CLEARANCE = Limit("foot_clearance", warn=0.03, fail=0.01, why="As a share of the leg. Any cable trips a lower foot.")
DRAG = Limit("foot_drag", warn=0.15, fail=0.5, why="A foot that travels mostly on the ground catches on real floors.")
SLIP = Limit("foot_slip", warn=0.1, fail=0.25, why="Skating on half of the walking speed relies on simulated friction.")
SPACING = Limit("foot_spacing", warn=0.15, why="As a share of the leg. Feet that keep closer than this can collide.")
IMPACT = Limit("touchdown_force", warn=2.0, fail=3.5, why="People walk at 1.2 body weights and run at up to 3.")
BODY_CONTACT = Limit("body_contact", warn=0.0, fail=0.05, why="Only feet are built to touch the ground.")

steady_walk = scenario(lambda envelope: envelope.usual() if envelope.navigates else envelope.cruise)


@steady_walk
def test_alternates_its_feet(trials, subject):
    """Every foot steps, in turn and at a sane pace."""
    trials.report(double_support)
    assert all(
        [
            trials.median(alternation) >= ALTERNATION,
            trials.median(step_frequency) <= CADENCE.times(len(subject.robot.feet)),
            trials.median(duty_factor) <= DUTY,
        ]
    )


@steady_walk
def test_steps_with_its_stance_mask(trials):
    """Each foot is down when the contract's gait says so."""
    assert trials.median(stance_match) >= STANCE


@steady_walk
def test_does_not_limp(trials):
    """The left and the right feet carry it for equal times."""
    assert trials.median(gait_asymmetry) <= ASYMMETRY


@steady_walk
def test_lifts_every_foot(trials, envelope):
    """No foot is dragged or barely clears the ground."""
    assert all(
        [trials.median(foot_drag) <= DRAG, trials.median(foot_clearance) >= CLEARANCE.times(envelope.leg_length)]
    )


@steady_walk
def test_keeps_its_feet_apart(trials, envelope):
    """Its stance is not narrow, as it is when the hips' default angles have the wrong signs."""
    assert trials.median(foot_spacing) >= SPACING.times(envelope.leg_length)


@steady_walk
def test_plants_its_feet(trials):
    """Feet land softly and then stay put."""
    assert all([trials.median(foot_slip) <= SLIP, trials.median(touchdown_force) <= IMPACT])


@steady_walk
def test_touches_the_ground_only_with_its_feet(trials, subject):
    """No knee, hand or belly takes any load. The walk's scores are recorded with it."""
    trials.report(wobble, servo_error, cost_of_transport)
    trials.report_scores(lambda trace: walking_scores(trace, subject.robot), DEFINITIONS)
    assert trials.median(body_contact) <= BODY_CONTACT
