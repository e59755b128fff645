"""Describe a robot from MuJoCo's compiled model."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import combinations
from typing import cast

import mujoco
import numpy as np

from harness import frames
from harness.robot.description import GROUND, Feature, Frame, Joint, Link, Robot, Shape, ShapeKind
from harness.robot.feet import find_feet, stated_feet
from harness.robot.limits import check_values

SCALAR_JOINTS = {int(mujoco.mjtJoint.mjJNT_HINGE): "hinge", int(mujoco.mjtJoint.mjJNT_SLIDE): "slide"}


@dataclass(frozen=True)
class Annotations:
    """What MJCF has no element for. It travels in the model as custom text."""

    feet: list[str]
    imu: str | None
    actuated: list[str]
    speed_limits: dict[str, float]
    notes: list[str]
    strengths: dict[str, float] = field(default_factory=dict)
    delay: float = 0.0

    @classmethod
    def read(cls, spec: mujoco.MjSpec) -> Annotations:
        return cls(**json.loads(spec.text("harness").data))

    def write(self, spec: mujoco.MjSpec) -> None:
        spec.add_text(name="harness", data=json.dumps(asdict(self)))


@lru_cache(maxsize=2)
def compile_mjcf(mjcf: str) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """They are shared, because hulls are slow to compile, so copy them before any change."""
    spec = mujoco.MjSpec.from_string(mjcf)
    return spec, spec.compile()


def describe(mjcf: str) -> Robot:
    """The robot in a model that `load_robot` made, such as the one in a saved run."""
    spec, model = compile_mjcf(mjcf)
    check_values(model)
    stated = Annotations.read(spec)
    joint_ids = scalar_joints(model)
    touching = _touching_geoms(model)
    at_zero = mujoco.MjData(model)
    at_zero.qpos[model.jnt_qposadr[joint_ids]] = 0
    mujoco.mj_kinematics(model, at_zero)
    body_pairs = {tuple(sorted(int(model.geom_bodyid[geom]) - 1 for geom in pair)) for pair in touching}
    robot = Robot(
        name=spec.modelname,
        mjcf=mjcf,
        links=tuple(_link(model, at_zero, body, joint_ids, touching) for body in range(1, model.nbody)),
        joints=tuple(_joint(model, joint, stated) for joint in joint_ids),
        feet=(),
        frames=_frames(model),
        colliding_links=frozenset((a, b) for a, b in body_pairs if a >= 0),
        features=_features(model),
        timestep=model.opt.timestep,
        implicit_damping=_damps_implicitly(model.opt),
        base_is_damped=bool(np.any([model.dof_armature[:6], model.dof_damping[:6], model.dof_frictionloss[:6]])),
        base_armature=float(model.dof_armature[0]),
        notes=tuple(stated.notes),
        delay=stated.delay,
    )
    imu = {"imu": robot.frame(stated.imu)} if stated.imu else {}
    feet = stated_feet(robot, stated.feet) if stated.feet else find_feet(robot)
    return replace(robot, feet=feet, frames=robot.frames | imu)


def scalar_joints(model: mujoco.MjModel) -> list[int]:
    """MuJoCo's ids of the robot's joints, in the robot's order."""
    return [joint for joint in range(model.njnt) if model.jnt_type[joint] in SCALAR_JOINTS]


def _joint(model: mujoco.MjModel, index: int, stated: Annotations) -> Joint:
    joint = model.joint(index)
    lower, upper = joint.range if joint.limited[0] else (-np.inf, np.inf)
    return Joint(
        name=joint.name,
        kind="hinge" if SCALAR_JOINTS[int(joint.type[0])] == "hinge" else "slide",
        link=int(model.jnt_bodyid[index]) - 1,
        axis=joint.axis.copy(),
        anchor=joint.pos.copy(),
        lower=float(lower),
        upper=float(upper),
        torque_limit=float(model.jnt_actfrcrange[index, 1]) if model.jnt_actfrclimited[index] else np.inf,
        speed_limit=stated.speed_limits.get(joint.name, np.inf),
        armature=float(joint.armature[0]),
        damping=float(joint.damping[0]),
        friction=float(joint.frictionloss[0]),
        stiffness=float(model.jnt_stiffness[index]),
        spring_rest=float(model.qpos_spring[joint.qposadr[0]]),
        actuated=joint.name in stated.actuated,
        strength=stated.strengths.get(joint.name, 1.0),
    )


def _link(
    model: mujoco.MjModel,
    at_zero: mujoco.MjData,
    index: int,
    joint_ids: list[int],
    touching: set[frozenset[int]],
) -> Link:
    body, parent = model.body(index), int(model.body_parentid[index])
    to_parent = frames.conjugate(at_zero.xquat[parent])
    geoms = np.flatnonzero(model.geom_bodyid == index).tolist()
    return Link(
        name=body.name,
        parent=parent - 1,
        pos=frames.rotate(to_parent, at_zero.xpos[index] - at_zero.xpos[parent]),
        quat=frames.multiply(to_parent, at_zero.xquat[index]),
        joints=tuple(i for i, joint in enumerate(joint_ids) if model.jnt_bodyid[joint] == index),
        mass=float(body.mass[0]),
        com=body.ipos.copy(),
        inertia_quat=body.iquat.copy(),
        inertia=body.inertia.copy(),
        shapes=tuple(_shape(model, geom, touching) for geom in geoms),
    )


def _shape(model: mujoco.MjModel, index: int, touching: set[frozenset[int]]) -> Shape:
    geom, ground = model.geom(index), model.geom(GROUND).id
    kind = cast(ShapeKind, mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower())
    on_ground = frozenset({index, ground})
    friction, spin_friction, rolling = _friction(model, index, ground) if on_ground in touching else (None, 0.0, False)
    vertices, faces = np.empty((0, 3)), np.empty((0, 3), int)
    if kind == "mesh":
        mesh = geom.dataid[0]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]].copy()
    return Shape(
        kind=kind,
        size=geom.size.copy(),
        pos=geom.pos.copy(),
        quat=geom.quat.copy(),
        vertices=vertices,
        faces=faces,
        rgba=(geom if geom.matid[0] < 0 else model.material(geom.matid[0])).rgba.copy(),
        friction=friction,
        spin_friction=spin_friction,
        resists_rolling=rolling,
        touches_links=any(index in pair for pair in touching if pair != on_ground),
    )


def _friction(model: mujoco.MjModel, a: int, b: int) -> tuple[float, float, bool]:
    """Sliding and spinning friction, and whether there is rolling friction too.

    By MuJoCo's rules they are a pair's, else the higher priority's, else the most.
    """
    for pair in range(model.npair):
        if {model.pair_geom1[pair], model.pair_geom2[pair]} == {a, b}:
            dimension, (slide, _, spin) = model.pair_dim[pair], model.pair_friction[pair, :3]
            break
    else:
        top = max(model.geom_priority[[a, b]])
        deciding = [geom for geom in (a, b) if model.geom_priority[geom] == top]
        dimension, (slide, spin, _) = model.geom_condim[deciding].max(), model.geom_friction[deciding].max(0)
    return float(slide) * (int(dimension) >= 3), float(spin) * (int(dimension) >= 4), int(dimension) == 6


def _touching_geoms(model: mujoco.MjModel) -> set[frozenset[int]]:
    """The pairs of geoms that MuJoCo's filters let collide."""
    body, contype, affinity = (a.tolist() for a in (model.geom_bodyid, model.geom_contype, model.geom_conaffinity))
    weld = model.body_weldid.tolist()
    weld_parent = model.body_weldid[model.body_parentid[weld]].tolist()
    excluded = {frozenset(divmod(int(signature), 1 << 16)) for signature in model.exclude_signature}
    filters_parents = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT

    def may_touch(a: int, b: int) -> bool:
        adjacent = weld[a] and weld[b] and (weld_parent[a] == weld[b] or weld_parent[b] == weld[a])
        return weld[a] != weld[b] and not (adjacent and filters_parents) and {a, b} not in excluded

    return {frozenset(pair) for pair in zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True)} | {
        frozenset({a, b})
        for a, b in combinations(range(model.ngeom), 2)
        if (contype[a] & affinity[b] or contype[b] & affinity[a]) and may_touch(body[a], body[b])
    }


def _frames(model: mujoco.MjModel) -> dict[str, Frame]:
    sites = [model.site(index) for index in range(model.nsite)]
    named = {site.name: Frame(int(site.bodyid[0]) - 1, site.pos.copy(), site.quat.copy()) for site in sites}
    for body in range(1, model.nbody):
        named[model.body(body).name] = Frame(body - 1, np.zeros(3), frames.IDENTITY)
    return named | {"base": named[model.body(1).name]}


def _damps_implicitly(option: mujoco.MjOption) -> bool:
    if option.integrator == mujoco.mjtIntegrator.mjINT_EULER:
        return not option.disableflags & mujoco.mjtDisableBit.mjDSBL_EULERDAMP
    return bool(option.integrator != mujoco.mjtIntegrator.mjINT_RK4)


def _features(model: mujoco.MjModel) -> frozenset[Feature]:
    present = {
        Feature.CLOSED_CHAIN: model.eq_active0.any(),
        Feature.TENDON: model.ntendon,
        Feature.BALL_JOINT: np.any(model.jnt_type == mujoco.mjtJoint.mjJNT_BALL),
        Feature.COMPOUND_JOINT: model.body_jntnum.max() > 1,
        Feature.GRAVITY_COMPENSATION: model.body_gravcomp.any(),
    }
    return frozenset(feature for feature, found in present.items() if found)
