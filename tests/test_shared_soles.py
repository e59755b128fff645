"""A foot that stays a link of its own, on a shin whose shape may reach the ground too."""

import pytest
from toys import CORNERS, TABLE, write_policy

from harness.metrics import body_contact
from harness.robot.feet import shared_soles
from harness.rollout import load_subject, simulate
from harness.scenario import Scenario, Stand

BALL = '<geom size="0.02" pos="0 0 -0.18" mass="0.2"/>'


def table_with_feet(folder, drop):
    """Each foot is a second ball, `drop` lower than the shin's."""
    policy, text = write_policy(folder / "policy.onnx", gain=0), TABLE
    for leg in CORNERS:
        foot = f'<body name="{leg}_foot" pos="0 0 {-0.18 - drop}"><geom size="0.02" mass="0.01"/></body>'
        text = text.replace(BALL, BALL.replace("/>", " />") + foot, 1)
    excludes = "".join(f'<exclude body1="{leg}" body2="{leg}_foot"/>' for leg in CORNERS)
    (folder / "table.xml").write_text(text.replace("</mujoco>", f"<contact>{excludes}</contact></mujoco>"))
    return load_subject(policy)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_shin_that_stands_in_for_its_foot_is_not_body_contact(tmp_path, engine):
    subject = table_with_feet(tmp_path, drop=-0.002)
    assert subject.robot.foot_names == [f"{leg}_foot" for leg in CORNERS]
    (trace,) = simulate(subject, engine, Scenario(Stand(), seconds=0.5).trials(1))
    assert body_contact(trace) == 0
    assert trace.foot_force_w[-1, :, 2].sum() == pytest.approx(subject.robot.mass * 9.81, rel=0.05)


def test_a_shin_that_ends_above_its_foot_keeps_its_own_contacts(tmp_path):
    assert not shared_soles(table_with_feet(tmp_path, drop=0.02).robot)
