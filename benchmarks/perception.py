"""Both of Gallant's LiDARs and the grid on the G1, against mujoco-lidar's CPU back end, on every terrain.

Usage: python benchmarks/perception.py [poses]. It needs `pip install --no-deps --ignore-requires-python mujoco-lidar`.
"""

import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from common import CORPUS, ROOT
from mujoco_lidar import MjLidarWrapper

from harness.rollout import load_subject
from harness.scenario import TILE_NAMES, Reach, Scenario, Sight, Tile
from harness.sensors.poses import link_poses
from harness.sensors.senses import Senses

sys.path.insert(0, str(ROOT / "tests"))
import rays
from gallant import write_random_actor

ROBOT = CORPUS / "unitree_rl_lab_g1" / "model" / "scene.xml"
CUTOFF = 1.85
"""It covers the grid, and is the peer's fastest setting."""


def compare(subject, name, poses):
    sensors, random = subject.contract.sensors, np.random.default_rng(0)
    trials = [Scenario(Reach(), terrain=Tile(name), sight=Sight(noise=n, latency=0)).trial(0) for n in (0, 1)]
    clean, noisy = (Senses(sensors, subject.robot, subject.surfaces, trial, 0.1) for trial in trials)
    model, data = rays.ray_model(ROBOT, trials[0].terrain, sensors.lidars)
    peers = {site: MjLidarWrapper(model, site, "cpu", CUTOFF, {"geomgroup": rays.SEEN}) for site in sensors.lidars}
    angles = {site: rays.angles(lidar) for site, lidar in sensors.lidars.items()}

    def theirs(_row, qpos):
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        points = []
        for site, peer in peers.items():
            hit = peer.trace_rays(data, *angles[site]) > 0
            points.append(peer.get_hit_points()[hit] @ peer.sensor_rotation.T + peer.sensor_position)
        return {"grid": rays.voxels(np.vstack(points), data, sensors.grid)}

    times, overlaps, agreeing = [], [], []
    for row in range(poses + 1):
        qpos, grids, spent = rays.random_pose(subject, trials[0].terrain, random), [], []
        for side in (theirs, clean.update, noisy.update):
            start = time.process_time()
            grids.append(side(row, qpos)["grid"])
            spent.append(1000 * (time.process_time() - start))
        times.append(spent)
        overlaps.append((grids[0] & grids[1]).sum() / (grids[0] | grids[1]).sum())
        for (site, lidar), mount in zip(sensors.lidars.items(), clean.mounts.values(), strict=True):
            expected, _ = rays.cast(model, data, site, rays.directions(lidar))
            found = mount.ranges(link_poses(subject.robot, qpos), np.full_like(mount.unblocked, 100))
            agreeing.append(np.mean(np.abs(mount.fan.unbundled(found) - np.minimum(expected, 100)) < 0.01))
    return *np.median(times[1:], axis=0), np.mean(agreeing), min(overlaps)


with tempfile.TemporaryDirectory() as folder:
    g1 = load_subject(write_random_actor(Path(folder) / "gallant.onnx"), "gallant", ROBOT)
print("| Terrain | mujoco-lidar, ms | Ours, ms | Ratio | Ours with noise, ms | Rays within 1 cm | Least overlap |")
for tile in TILE_NAMES:
    peer, ours, with_noise, share, overlap = compare(g1, tile, int(sys.argv[1]) if sys.argv[1:] else 30)
    print(f"| {tile} | {peer:.1f} | {ours:.2f} | {peer / ours:.1f} | {with_noise:.2f} | {share:.3%} | {overlap:.3f} |")
