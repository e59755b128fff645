"""Edits that turn a vendor's scene into one free-floating robot on a plane, without changing its physics."""

import mujoco
import numpy as np

from harness import frames
from harness.errors import SetupError, unknown
from harness.frames import Array
from harness.robot.description import GROUND

Geom, Joint = mujoco.mjtGeom, mujoco.mjtJoint
DEGREES_OF_FREEDOM = {Joint.mjJNT_FREE: 6, Joint.mjJNT_BALL: 3, Joint.mjJNT_SLIDE: 1, Joint.mjJNT_HINGE: 1}
EVERYTHING = 2**31 - 1


def find_base(spec: mujoco.MjSpec, stated: str | None) -> mujoco.MjsBody:
    """The root of the tree that holds the stated body, or else of the tree with the most joints."""
    roots = list(spec.worldbody.bodies)
    if stated is not None:
        body = spec.body(stated)
        if body is None or body.name == "world":
            raise SetupError(unknown("base", stated, [root.name for root in roots]))
        while body.parent.name != "world":
            if body.joints:
                raise SetupError(f"the base must be the root of the robot, but {stated!r} hangs on a joint.")
            body = body.parent
        return body
    sizes = [len(root.find_all("joint")) for root in roots]
    if max(sizes, default=0) == 0:
        raise SetupError("the file has no body with joints.")
    largest = [root for root, size in zip(roots, sizes, strict=True) if size == max(sizes)]
    if len(largest) > 1:
        names = ", ".join(root.name for root in largest)
        raise SetupError(f"the file holds several robots ({names}). Name one as `base` under `robot`.")
    return largest[0]


def name_everything(spec: mujoco.MjSpec) -> None:
    for kind in ("bodies", "joints", "sites"):
        for index, element in enumerate(getattr(spec, kind)):
            element.name = element.name or f"{kind}_{index}"


def find_imu(spec: mujoco.MjSpec, base: mujoco.MjsBody) -> str | None:
    """The site of the only gyro; failing that, the only site or body that is called an IMU."""
    gyros = {sensor.objname for sensor in spec.sensors if sensor.type == mujoco.mjtSensor.mjSENS_GYRO}
    parts = [part.name for kind in ("site", "body") for part in base.find_all(kind)]
    found = gyros.intersection(parts) or {name for name in parts if "imu" in name.lower()}
    return str(found.pop()) if len(found) == 1 else None


def clear_scene(spec: mujoco.MjSpec, base: mujoco.MjsBody) -> list[str]:
    """Keep the robot and the floor's contact settings; return the names of the props that were removed."""
    for element in [*spec.sensors, *spec.keys, *spec.cameras, *spec.lights, *spec.skins, *spec.tuples]:
        spec.delete(element)
    others = [body for body in spec.worldbody.bodies if body.name != base.name]
    scenery = [*spec.worldbody.geoms, *(geom for body in others for geom in body.find_all("geom"))]
    floors = [geom for geom in scenery if geom.type in (Geom.mjGEOM_PLANE, Geom.mjGEOM_HFIELD)]
    floor = next((geom for geom in floors if collides(spec, geom)), None)
    props = [geom.name or "unnamed" for geom in scenery if geom is not floor and collides(spec, geom)]
    if floor is not None and floor.type == Geom.mjGEOM_HFIELD:
        props.append(floor.name or "height field")
    ground = spec.worldbody.add_geom(type=Geom.mjGEOM_PLANE, size=[0, 0, 1])
    ground.contype = ground.conaffinity = EVERYTHING
    if floor is not None:
        copy_contact_settings(floor, ground)
        for pair in spec.pairs:
            pair.geomname1, pair.geomname2 = (
                GROUND if name == floor.name else name for name in (pair.geomname1, pair.geomname2)
            )
    for element in [*(geom for geom in spec.worldbody.geoms if geom is not ground), *spec.worldbody.sites]:
        spec.delete(element)
    ground.name = GROUND
    for element in [*others, *spec.hfields]:
        spec.delete(element)
    for pair in spec.pairs:
        if spec.geom(pair.geomname1) is None or spec.geom(pair.geomname2) is None:
            spec.delete(pair)
    return props


def copy_contact_settings(source: mujoco.MjsGeom, target: mujoco.MjsGeom) -> None:
    settings = ("contype", "conaffinity", "condim", "priority", "friction", "solref", "solimp")
    for setting in (*settings, "margin", "gap"):
        setattr(target, setting, getattr(source, setting))


def collides(spec: mujoco.MjSpec, geom: mujoco.MjsGeom) -> bool:
    paired = geom.name and any(geom.name in (pair.geomname1, pair.geomname2) for pair in spec.pairs)
    return bool(geom.contype or geom.conaffinity or paired)


def float_base(spec: mujoco.MjSpec, base: mujoco.MjsBody) -> None:
    """Give the base a free joint, in place of none or of slides and rotations that amount to one."""
    joints = list(base.joints)
    if [joint.type for joint in joints] != [Joint.mjJNT_FREE]:
        if (freedom := sum(DEGREES_OF_FREEDOM[joint.type] for joint in joints)) not in (0, 6):
            raise SetupError(f"the base {base.name!r} has {freedom} degrees of freedom; it needs 6, or no joint.")
        for joint in joints:
            spec.delete(joint)
        base.add_freejoint()
    spec.compiler.alignfree = False  # aligning would move the base's frame
    if base.joints[0].align == 1:
        base.joints[0].align = 0


def drop_visual_meshes(spec: mujoco.MjSpec) -> None:
    """Remove meshes that only show, so that they are never read. Mass that came from them is kept."""
    inferred = spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    visuals = [geom for geom in spec.geoms if geom.meshname and not collides(spec, geom)]
    for geom in visuals:
        weight = geom.density if np.isnan(geom.mass) else geom.mass
        if weight and (inferred or not geom.parent.explicitinertial):
            spec.adopt_inertial(geom.parent)
    for geom in visuals:
        spec.delete(geom)
    drop_unused_assets(spec)


def drop_unused_assets(spec: mujoco.MjSpec) -> None:
    """Textures, and the meshes that no shape uses."""
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    used = {geom.meshname for geom in spec.geoms}
    for asset in [*spec.textures, *(mesh for mesh in spec.meshes if mesh.name not in used)]:
        spec.delete(asset)


def define_default_materials(spec: mujoco.MjSpec) -> None:
    """A class may name a material that the file lacks, if its shapes all set `material=""`. Writing loses that."""
    for geom in spec.geoms:
        if not geom.material and (name := geom.classname.geom.material) and spec.material(name) is None:
            spec.add_material(name=name, rgba=geom.rgba)


def fuse_fixed_bodies(spec: mujoco.MjSpec) -> None:
    """Merge bodies that cannot move into their parents, leaving a site in each one's name."""
    for body in spec.bodies[1:]:
        if not body.joints and spec.site(body.name) is None:
            body.add_site(name=body.name, pos=[0, 0, 0], quat=frames.IDENTITY)
    spec.fuse_static()


def absorb_actuators(spec: mujoco.MjSpec, model: mujoco.MjModel) -> list[str]:
    """Move the actuators' limits, armature and damping to their joints; return those joints' names."""
    limits: dict[str, float] = {}
    for index in range(len(spec.actuators)):
        if model.actuator_trntype[index] != mujoco.mjtTrn.mjTRN_JOINT:
            continue
        actuator = model.actuator(index)
        joint, gear = spec.joint(model.joint(actuator.trnid[0]).name), abs(actuator.gear[0])
        force = np.abs(actuator.forcerange).min() if actuator.forcelimited[0] else np.inf
        if actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE and actuator.ctrllimited[0]:
            force = min(force, np.abs(actuator.ctrlrange * actuator.gainprm[0]).min())
        limits[joint.name] = max(limits.get(joint.name, 0), force * gear)
        joint.armature += model.actuator_armature[index] * gear**2
        joint.damping[0] += model.actuator_damping[index] * gear**2
    for joint in spec.joints[1:]:
        compiled = model.joint(joint.name).id
        own = np.abs(model.jnt_actfrcrange[compiled]).min() if model.jnt_actfrclimited[compiled] else np.inf
        if 0 < (limit := min(own, limits.get(joint.name, np.inf))) < np.inf:
            joint.actfrclimited, joint.actfrcrange = True, [-limit, limit]
    for actuator in spec.actuators:
        spec.delete(actuator)
    return list(limits)


def embed_hulls(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Replace each mesh file by the corners of its hull, and fix the inertia that the full mesh gave."""
    for body in spec.bodies[1:]:
        compiled = model.body(body.name)
        body.fullinertia[0], body.ialt.type = np.nan, mujoco.mjtOrientation.mjORIENTATION_QUAT
        body.mass, body.inertia = compiled.mass[0], compiled.inertia
        body.ipos, body.iquat, body.explicitinertial = compiled.ipos, compiled.iquat, True
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    meshes = {mesh.name: model.mesh(mesh.name).id for mesh in spec.meshes}
    for name in sorted(meshes, key=lambda name: -model.mesh_facenum[meshes[name]]):  # each deletion copies the rest
        spec.delete(spec.mesh(name))
    for name, index in meshes.items():
        corners = model.mesh_pos[index] + frames.rotate(model.mesh_quat[index], _hull_vertices(model, index))
        spec.add_mesh(name=name, uservert=corners.ravel(), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX)
    spec.meshdir = spec.texturedir = ""


def _hull_vertices(model: mujoco.MjModel, mesh: int) -> Array:
    vertices: Array = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)
    if model.mesh_graphadr[mesh] >= 0:
        graph = model.mesh_graph[model.mesh_graphadr[mesh] :]
        vertices = vertices[np.sort(graph[2 + graph[0] : 2 + 2 * graph[0]])]
    return vertices
