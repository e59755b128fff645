"""Time and memory of `harness log import` on a G1's log: 29 joints at 500 Hz, as MCAP and as CSV.

python benchmarks/log_import.py [MINUTES ...]; an hour needs 4 GB of temporary disk.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mcap.writer import Writer

RATE, JOINTS, CYCLE = 500, 29, 5000
"""The motion repeats after `CYCLE` rows, which is more than a chunk of the MCAP file holds."""
CHANNELS = {"joint_pos": "rad", "joint_vel": "rad/s", "torque": "Nm", "target": "rad"}


def motion() -> np.ndarray:
    """(rows, channels, joints), with noise in every digit."""
    pace = 2 * np.pi * RATE / CYCLE * 10
    phase = pace * np.arange(CYCLE)[:, None] / RATE + np.arange(JOINTS)
    clean = np.stack([np.sin(phase), pace * np.cos(phase), 9 * np.sin(phase), np.sin(phase + 0.1)], axis=1)
    return (clean + 1e-3 * np.random.default_rng(0).normal(size=clean.shape)).astype("<f4")


def write_mcap(path: Path, rows: int) -> str:
    """LowState and LowCmd, both at the full rate. The gains change once, as after standing up."""
    state, command, values = np.zeros((CYCLE, 523), "<f4"), np.zeros((2, CYCLE, 251), "<f4"), motion()
    for channel, word in enumerate((19, 20, 22)):
        state[:, word::14][:, :JOINTS] = values[:, channel]
    state[:, 5], state[:, 9:12] = 1, values[:, 1, :3]
    command[..., 2::7][..., :JOINTS] = values[:, 3]
    for phase, gains in enumerate(((80, 3), (40, 1))):
        command[phase, :, 5::7][:, :JOINTS], command[phase, :, 6::7][:, :JOINTS] = gains
    states, standing, walking = ([b"\0\1\0\0" + row[1:].tobytes() for row in each] for each in (state, *command))
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        lowstate, lowcmd = (
            writer.register_channel(topic, "cdr", writer.register_schema(f"unitree_hg/msg/{kind}", "ros2msg", b""))
            for topic, kind in (("/lowstate", "LowState"), ("/lowcmd", "LowCmd"))
        )
        for row in range(rows):
            time = row * 10**9 // RATE
            writer.add_message(lowstate, time, states[row % CYCLE], time)
            writer.add_message(lowcmd, time, (standing if row < CYCLE else walking)[row % CYCLE], time)
        writer.finish()
    return "unitree: G1"


def write_csv(path: Path, rows: int) -> str:
    lines = [",".join(f"{value:.6g}" for value in row.ravel()) for row in motion()]
    with path.open("w") as file:
        print("t", *(f"{name}{joint}" for name in CHANNELS for joint in range(JOINTS)), sep=",", file=file)
        file.writelines(f"{row / RATE:.3f},{lines[row % CYCLE]}\n" for row in range(rows))
    keys = [f"joints: {[f'joint {index}' for index in range(JOINTS)]}", "time: {column: t, unit: s}"]
    return "\n".join(keys + [f"{name}: {{columns: '{name}{{i}}', unit: {unit}}}" for name, unit in CHANNELS.items()])


def main() -> None:
    for suffix, write in (("mcap", write_mcap), ("csv", write_csv)):
        for minutes in map(float, sys.argv[1:] or (6, 60)):
            with TemporaryDirectory() as folder:
                log, mapping = Path(folder, f"log.{suffix}"), Path(folder, "map.yaml")
                mapping.write_text(f"file: {log.name}\nbase: free\n{write(log, round(60 * minutes * RATE))}")
                command = [sys.executable, "-m", "harness.cli", "log", "import", mapping, "--out", f"{folder}/t.npz"]
                _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
                if status:
                    sys.exit("the import failed")
                cpu = used.ru_utime + used.ru_stime
                print(
                    f"{suffix:>4}, {minutes:3g} min, {log.stat().st_size / 1e9:.2f} GB: {cpu:5.1f} s of CPU, "
                    f"{60 * minutes / cpu:.0f}x real time, {used.ru_maxrss * 1024 / 1e9:.2f} GB at most",
                    flush=True,
                )


if __name__ == "__main__":
    main()
