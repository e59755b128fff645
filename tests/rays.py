"""MuJoCo's own ray caster on the robot's own file: the oracle for ours."""

import mujoco
import numpy as np

from harness.scenario import Box

HIDDEN = 5
SEEN = np.array([1, 1, 1, 1, 1, 0], np.uint8)


def ray_model(file, terrain, sensors):
    """With the terrain, and a site for each LiDAR. A body that has visual meshes hides its collision shapes."""
    spec = mujoco.MjSpec.from_file(str(file))
    spec.compiler.eulerseq = "XYZ"
    for body in spec.bodies[1:]:
        is_drawn = any(geom.meshname and not (geom.contype or geom.conaffinity) for geom in body.geoms)
        for geom in body.geoms:
            geom.group = HIDDEN if is_drawn and (geom.contype or geom.conaffinity) else 0
    for geom in spec.worldbody.geoms:
        geom.size = [0, 0, 1]  # rays see only as much of a plane as is drawn
    for shape in terrain.shapes:
        if isinstance(shape, Box):
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX, pos=shape.center, size=np.divide(shape.size, 2), quat=shape.quat
            )
        else:
            size = [shape.radius, shape.height / 2, 0]
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, pos=shape.center, size=size)
    for name, sensor in sensors.items():
        quat = np.zeros(4)
        mujoco.mju_euler2Quat(quat, np.radians(sensor.angles), "XYZ")
        spec.body(sensor.body).add_site(name=name, pos=sensor.position, quat=quat)
    model = spec.compile()
    return model, mujoco.MjData(model)


def angles(lidar):
    """Each ray's azimuth and elevation."""
    around = np.linspace(*lidar.azimuth, lidar.rays[0], endpoint=np.ptp(lidar.azimuth) < 360)
    return [np.radians(part).ravel() for part in np.meshgrid(around, np.linspace(*lidar.elevation, lidar.rays[1]))]


def directions(lidar):
    around, up = angles(lidar)
    return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])


def cast(model, data, site, local):
    """The ranges of rays given in a site's frame, infinite for a miss, and the points that they hit in the world."""
    rays, origin = local @ data.site(site).xmat.reshape(3, 3).T, data.site(site).xpos
    ranges, geoms = np.zeros(len(rays)), np.zeros(len(rays), np.int32)
    mujoco.mj_multiRay(model, data, origin, rays.ravel(), SEEN, True, -1, geoms, ranges, None, len(rays), 1e6)
    hit = geoms >= 0
    return np.where(hit, ranges, np.inf), origin + rays[hit] * ranges[hit, None]


def voxels(points, data, grid):
    """World points binned into the flattened grid."""
    body = data.body(grid.body)
    scaled = ((points - body.xpos) @ body.xmat.reshape(3, 3) - grid.corner) / grid.cell
    cells = (np.floor(scaled) if grid.rounding == "floor" else scaled).astype(int)
    filled = np.zeros(grid.cells, bool)
    filled[tuple(cells[((cells >= 0) & (cells < grid.cells)).all(axis=1)].T)] = True
    return filled.transpose(["xyz".index(axis) for axis in grid.axes]).ravel()


def random_pose(subject, terrain, random):
    """Somewhere on the tile, crouched and leaning."""
    qpos = np.zeros(7 + len(subject.robot.joints))
    limits = subject.robot.joint_values("lower"), subject.robot.joint_values("upper")
    qpos[7:] = np.clip(subject.wiring.default_pose + random.normal(0, 0.4, len(qpos) - 7), *limits)
    while True:
        qpos[:3] = *random.uniform(-3, 3, 2), 1.0
        around = qpos[:3] + np.array(
            [(x, y, 0) for x in np.linspace(-0.3, 0.3, 13) for y in np.linspace(-0.3, 0.3, 13)]
        )
        if np.ptp(ground := terrain.height(around)) < 0.5:
            break
    qpos[2] = ground.max() + subject.standing_height * random.uniform(0.7, 1)
    mujoco.mju_euler2Quat(qpos[3:7], random.uniform(-1, 1, 3) * (0.15, 0.3, np.pi), "XYZ")
    return qpos
