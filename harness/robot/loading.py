"""Load a robot from the file that its vendor ships."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from xml.etree import ElementTree

import mujoco
import numpy as np
from pydantic import Field, NonNegativeFloat, Tag

from harness.errors import SetupError
from harness.files import Schema, by_shape, match_names, naming, read_bytes, read_yaml, validate
from harness.frames import GRAVITY, UP
from harness.resources import built_in_robots
from harness.robot import scene, urdf
from harness.robot.compiled import Annotations, describe
from harness.robot.description import Robot
from harness.robot.limits import check_counts, check_size

MAX_ROBOT_BYTES = 50_000_000

ByJoint = Annotated[
    Annotated[NonNegativeFloat, Tag("<number>")] | Annotated[dict[str, NonNegativeFloat], Tag("<mapping>")],
    by_shape("a number, or a mapping from joint names or patterns to numbers"),
]


class RobotSpec(Schema):
    """A robot's file, and what that file does not say."""

    file: Path | None = None
    base: str | None = None
    feet: tuple[str, ...] | None = None
    imu: str | None = None
    armature: ByJoint | None = None
    joint_friction: ByJoint | None = None
    joint_damping: ByJoint | None = None
    motor_strength: ByJoint | None = None
    delay: float | None = Field(None, ge=0, le=1)

    def relative_to(self, folder: Path) -> RobotSpec:
        """With the file looked for in a folder, unless it names a built-in robot."""
        if self.file is None:
            return self
        return self.model_copy(update={"file": built_in_robots().get(str(self.file), folder / self.file)})


def read_robot_spec(path: Path) -> RobotSpec:
    """What `--robot` names: a built-in robot, MJCF, URDF, or YAML that points to one and adds to it."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return RobotSpec(file=path).relative_to(Path())
    return validate(RobotSpec, read_yaml(path, "robot file"), path).relative_to(path.parent)


def load_robot(source: RobotSpec | Path | str) -> Robot:
    stated = source if isinstance(source, RobotSpec) else read_robot_spec(Path(source))
    if stated.file is None:
        raise SetupError("no robot was given. Pass --robot FILE (MJCF or URDF), or set `robot` in the contract.")
    content = read_bytes(stated.file, "robot file", MAX_ROBOT_BYTES)
    with compiling(stated.file):
        return _load(content, stated.file.resolve(), stated)


@contextmanager
def compiling(file: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    with naming(file):
        try:
            yield
        except (ValueError, ElementTree.ParseError, mujoco.FatalError) as error:
            raise SetupError(f"the robot does not compile: {' '.join(str(error).split())}") from None


def read_spec(content: bytes, path: Path) -> tuple[mujoco.MjSpec, ElementTree.Element | None, list[str]]:
    """The file's model with every part named, its root if it is a URDF, and notes on what was mended."""
    check_counts(content)
    root, notes = urdf.parse(content), []
    if root is not None and (mended := urdf.mend_inertias(root)):
        notes.append(f"No body can have the inertia stated for {', '.join(mended)}; the nearest possible is used.")
    spec = _read_mjcf(content, path) if root is None else urdf.read_urdf(root, path.parent)
    spec.compiler.fusestatic = spec.compiler.discardvisual = False
    check_size(spec)
    scene.name_everything(spec)
    return spec, root, notes


def _load(content: bytes, path: Path, stated: RobotSpec) -> Robot:
    spec, root, notes = read_spec(content, path)
    base = scene.find_base(spec, stated.base)
    imu = stated.imu or scene.find_imu(spec, base)
    if props := scene.clear_scene(spec, base):
        notes.append(f"Scenarios bring their own terrain, so the scene's is left out: {', '.join(props)}.")
    if root is not None:
        notes.append("A URDF cannot say which links may overlap, so links do not collide with each other.")
    if not np.allclose(gravity := spec.option.gravity.tolist(), -GRAVITY * UP):
        notes.append(f"Gravity is {GRAVITY} m/s² downwards, not the file's {gravity}.")
    spec.option.gravity = -GRAVITY * UP
    scene.float_base(spec, base)
    scene.drop_visual_meshes(spec)
    scene.define_default_materials(spec)
    scene.fuse_fixed_bodies(spec)
    model = spec.compile()
    scene.embed_hulls(spec, model)  # first, since deleting anything from a spec copies its compiled meshes
    actuated = scene.absorb_actuators(spec, model) or [joint.name for joint in spec.joints[1:]]
    speed_limits = {} if root is None else urdf.speed_limits(root)
    return _with_values(spec, stated, Annotations(list(stated.feet or ()), imu, actuated, speed_limits, notes))


def restate(robot: Robot, stated: RobotSpec) -> Robot:
    """A loaded robot with other values for its joints and its delay, as if it had been loaded with them."""
    spec = mujoco.MjSpec.from_string(robot.mjcf)
    annotations = Annotations.read(spec)
    spec.delete(spec.text("harness"))
    return _with_values(spec, stated, annotations)


def _read_mjcf(content: bytes, path: Path) -> mujoco.MjSpec:
    name = str(path.with_suffix(".xml"))  # MuJoCo picks its parser by the extension
    return mujoco.MjSpec.from_file(name, include={name: content})


def _with_values(spec: mujoco.MjSpec, stated: RobotSpec, annotations: Annotations) -> Robot:
    names = [joint.name for joint in spec.joints[1:]]

    def by_joint(key: str) -> dict[str, float]:
        values = getattr(stated, key)
        patterns = {} if values is None else values if isinstance(values, dict) else {"*": values}
        with naming(key):
            return match_names(patterns, names, "joint")

    for name, value in by_joint("armature").items():
        spec.joint(name).armature = value
    for name, value in by_joint("joint_friction").items():
        spec.joint(name).frictionloss = value
    for name, value in by_joint("joint_damping").items():
        spec.joint(name).damping[0] = value
    delay = annotations.delay if stated.delay is None else stated.delay
    replace(annotations, strengths=annotations.strengths | by_joint("motor_strength"), delay=delay).write(spec)
    spec.compiler.savecompiled = False  # compiled values would be rounded to six digits
    return describe(spec.to_xml())
