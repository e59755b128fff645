"""For a policy that carries a motion clip: it performs the clip to the end, and closely."""

from harness.metrics import body_tracking_error, completed, joint_tracking_error
from harness.suite import SUCCESS, Limit, Scenario, Track, scenario

JOINTS = Limit("joint_tracking", warn=0.2, fail=0.35, why="Past 20 degrees RMS it is performing another motion.")
BODIES = Limit("body_tracking", warn=0.1, fail=0.25, why="Training ends an episode once a body is 25 cm off.")

the_clip = scenario(lambda envelope: Scenario(Track(), seconds=envelope.usual_seconds))


@the_clip
def test_completes_the_clip(trials):
    """It neither falls nor loses the motion."""
    assert trials.rate(completed) >= SUCCESS


@the_clip
def test_follows_the_clip_closely(trials):
    """Joints and bodies stay near the reference."""
    assert all([trials.median(joint_tracking_error) <= JOINTS, trials.median(body_tracking_error) <= BODIES])
