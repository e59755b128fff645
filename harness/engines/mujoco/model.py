"""The MuJoCo model of a robot on a terrain."""

from functools import lru_cache
from hashlib import sha256

import mujoco
import numpy as np

from harness.contract import PDMode
from harness.robot import Robot
from harness.robot.description import GROUND
from harness.robot.scene import copy_contact_settings
from harness.scenario import Box, Terrain

Disable, Integrator, Object = mujoco.mjtDisableBit, mujoco.mjtIntegrator, mujoco.mjtObj
CONTACT_FORCE, NET_FORCE = 1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE), 3
PAIR_SETTINGS = ("condim", "friction", "solref", "solreffriction", "solimp", "margin", "gap")


@lru_cache(maxsize=16)
def build_model(robot: Robot, terrain: Terrain, dt: float, pd: PDMode, fixed_base: bool) -> mujoco.MjModel:
    """The robot's own model and solver settings, with a PD actuator per joint and a force sensor per link."""
    spec = _with_hull_files(robot).copy() if terrain.shapes else mujoco.MjSpec.from_string(robot.mjcf)
    _set_options(spec.option, dt, pd)
    _add_terrain(spec, terrain)
    for site in spec.sites if not (spec.tendons or spec.equalities) else ():
        spec.delete(site)
    for joint in robot.joints:
        spec.joint(joint.name).actfrclimited = False  # the actuator's own limit shows in its force
        _add_pd_actuator(spec, joint.name)
    for link in robot.links:
        spec.body(link.name).simple = False  # its centre of mass may move
        if link.touches_ground:
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_CONTACT,
                objtype=Object.mjOBJ_BODY,
                objname="world",
                reftype=Object.mjOBJ_BODY,
                refname=link.name,
                intprm=[CONTACT_FORCE, NET_FORCE, 1],
            )
    if fixed_base:
        _fix_base(spec, robot)
    elif stops_early(spec.option):  # this sensor makes MuJoCo work out the force on the free joint
        site = spec.body(robot.links[0].name).add_site(name="free joint")
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_FORCE, objtype=Object.mjOBJ_SITE, objname=site.name)
    return spec.compile()


@lru_cache(maxsize=4)
def _with_hull_files(robot: Robot) -> mujoco.MjSpec:
    """MuJoCo keeps the meshes that it has compiled from files, so a further terrain compiles in a third of the time."""
    spec, files = mujoco.MjSpec.from_string(robot.mjcf), {}
    for mesh in spec.meshes:
        corners = tuple(np.asarray(mesh.uservert).tolist())
        content = (b"v %.9g %.9g %.9g\n" * (len(corners) // 3)) % corners
        mesh.file, mesh.uservert = f"{sha256(content).hexdigest()}.obj", []
        files[mesh.file] = content
    spec.assets = files
    return spec


def stops_early(option: mujoco.MjOption) -> bool:
    """Whether the solver has too few iterations to converge, as in models tuned for training on a GPU."""
    return bool(option.iterations < 10)


def _set_options(option: mujoco.MjOption, dt: float, pd: PDMode) -> None:
    option.timestep = dt
    option.disableflags |= Disable.mjDSBL_AUTORESET  # a diverged trial must not restart quietly
    option.disableflags &= ~(int(Disable.mjDSBL_SENSOR) | int(Disable.mjDSBL_ACTUATION))
    option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    is_implicit = option.integrator not in (Integrator.mjINT_EULER, Integrator.mjINT_RK4)
    if pd == "implicit" and not is_implicit:
        option.integrator = Integrator.mjINT_IMPLICITFAST
    elif pd == "explicit" and is_implicit:  # Euler leaves kd explicit, and the joints' own damping implicit
        option.integrator = Integrator.mjINT_EULER
        option.disableflags &= ~int(Disable.mjDSBL_EULERDAMP)


def _add_terrain(spec: mujoco.MjSpec, terrain: Terrain) -> None:
    ground_pairs = [pair for pair in spec.pairs if GROUND in (pair.geomname1, pair.geomname2)]
    for index, shape in enumerate(terrain.shapes):
        geom = spec.worldbody.add_geom(name=f"{GROUND} {index}", pos=shape.center)
        if isinstance(shape, Box):
            geom.type, geom.size, geom.quat = mujoco.mjtGeom.mjGEOM_BOX, np.divide(shape.size, 2), shape.quat
        else:
            geom.type, geom.size = mujoco.mjtGeom.mjGEOM_CYLINDER, [shape.radius, shape.height / 2, 0]
        copy_contact_settings(spec.geom(GROUND), geom)
        for pair in ground_pairs:
            limb = pair.geomname2 if pair.geomname1 == GROUND else pair.geomname1
            settings = {setting: getattr(pair, setting) for setting in PAIR_SETTINGS}
            spec.add_pair(geomname1=limb, geomname2=geom.name, **settings)


def _fix_base(spec: mujoco.MjSpec, robot: Robot) -> None:
    base = spec.body(robot.links[0].name)
    spec.delete(base.joints[0])
    base.mocap = True
    for child in base.bodies:  # the children of a body that cannot move would collide with it
        spec.add_exclude(bodyname1=base.name, bodyname2=child.name)


def _add_pd_actuator(spec: mujoco.MjSpec, joint: str) -> None:
    """force = ctrl - kp q - kd dq, whatever the file's default class says. Each batch sets gains and limit."""
    actuator = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    actuator.set_to_motor()
    actuator.biastype, actuator.biasprm[:] = mujoco.mjtBias.mjBIAS_AFFINE, 0
    actuator.gear[0], actuator.armature, actuator.damping[:], actuator.inheritrange = 1, 0, 0, 0
    actuator.ctrllimited, actuator.forcelimited, actuator.forcerange = False, True, [-1, 1]
