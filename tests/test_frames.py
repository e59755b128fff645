import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from harness import frames

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
angles = st.tuples(*[st.floats(-np.pi, np.pi)] * 3)
VECTOR = np.array([0.3, -1.2, 0.7])


def turn(roll_pitch_yaw):
    rotation = Rotation.from_euler("xyz", roll_pitch_yaw)
    return rotation, rotation.as_quat(scalar_first=True)


@seeded
@given(angles, angles)
def test_rotations_agree_with_scipy(first, second):
    (a, quat_a), (b, quat_b) = turn(first), turn(second)
    np.testing.assert_allclose(
        frames.rotate(frames.multiply(quat_a, quat_b), VECTOR), (a * b).apply(VECTOR), atol=1e-12
    )
    np.testing.assert_allclose(frames.rotate_inverse(quat_a, VECTOR), a.inv().apply(VECTOR), atol=1e-12)
    np.testing.assert_allclose(frames.to_matrix(quat_a), a.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(np.cos(frames.tilt(quat_a)), a.as_matrix()[2, 2], atol=1e-12)


@seeded
@given(angles)
@example((0.4, np.pi / 2, -1.0))
@example((0.4, -np.pi / 2, 2.0))
def test_euler_angles_give_the_same_rotation_even_in_gimbal_lock(roll_pitch_yaw):
    rotation, quat = turn(roll_pitch_yaw)
    for same in quat, -quat:
        np.testing.assert_allclose(turn(frames.to_euler(same))[0].as_matrix(), rotation.as_matrix(), atol=1e-12)
