"""How often `diagnose` ranks the right correction first, for single planted faults that stop a policy tracking.

The faults are those of an audit that a contract's key could undo. A correction is right if the corrected set-up gives
the original's actions. The method was developed on DEVELOPMENT, and on the corpus's own misconfigurations.
"""

import argparse
import time
from collections import Counter

from common import inputs

from harness import load_subject
from harness.analysis.diagnosis import diagnose
from harness.analysis.faults import Change, alike, conduct, faults
from harness.errors import SetupError
from harness.execution.choice import executor_for

GO2, TRON = "rl_sar_go2_himloco", "limx_tron1_pf"
A1 = "legged_gym_a1_heightscan"
DEVELOPMENT = ["playground_go1", "unitree_rl_gym_g1", "playground_g1", TRON, GO2, A1]
HELD_OUT = ["mjlab_anymal_c", "unitree_rl_lab_g1", "humanoid_gym_xbot", "mjlab_g1_spinkick", "walker"]


def command_scale(*scale):
    return {"observation": {"terms": {"command": {"scale": list(scale)}}}}


def from_the_corpus(name, subject):
    """The deliberate misconfigurations in the bundles' `extra_runs` that a contract can state."""
    joints = list(subject.contract.joints)
    right_first = joints[3:6] + joints[:3] + joints[9:] + joints[6:9]
    return {
        GO2: {
            "wrong_history_oldest_first": {"observation": {"history": {"order": "oldest_first"}}},
            "wrong_history_per_term": {"observation": {"history": {"layout": "per_term"}}},
            "wrong_joint_mapping_from_base_yaml": {"joints": right_first},
            "wrong_commands_scale_1_1_1": command_scale(1, 1, 1),
            "wrong_action_scale_0.25_on_hips": {"action": {"scale": 0.25}},
        },
        TRON: {"cmd_scale_1_1_1": command_scale(1, 1, 1), "cmd_scale_2_2_0.25": command_scale(2, 2, 0.25)},
        A1: {
            "flat_urdf_leg_order": {"joints": right_first},
            "flat_scan_zeroed": {"observation": {"terms": {"height_scan": {"scale": 0}}}},
        },
    }.get(name, {})


def planted(name, subject):
    if arguments.faults == "corpus":
        return [Change("corpus", label, keys) for label, keys in from_the_corpus(name, subject).items()]
    curable = arguments.faults == "curable"
    return [fault for fault in faults(subject) if curable == (fault.reversible or fault.kind == "missing input")]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=HELD_OUT)
parser.add_argument(
    "--faults",
    choices=("curable", "incurable", "corpus"),
    default="curable",
    help="or those that no key can undo, where any confident answer is wrong; or the corpus's own misconfigurations",
)
parser.add_argument("--jobs", type=int, default=1)
arguments = parser.parse_args()

total = Counter()
with executor_for(arguments.jobs) as executor:
    for name in arguments.names:
        subject, counts = load_subject(**inputs(name)), Counter()
        sound = diagnose(subject, pairs=False, executor=executor)
        print(f"{name}: its own contract: {sound.finding}, {len(sound.corrections)} corrections", flush=True)
        for fault in planted(name, subject):
            try:
                faulty, start = fault.apply(subject), time.process_time()
            except SetupError:  # loading refuses it, and says why
                continue
            found = diagnose(faulty, pairs=False, executor=executor)
            report = f"  {time.process_time() - start:4.1f} CPU s  {fault}: {found.finding}"
            corrected = [Change("", "", correction.change).apply(faulty) for correction in found.corrections]
            right = [alike(conduct(each), conduct(subject)) for each in corrected]
            fate = "still tracks" if found.finding == "works" else "first" if any(right[:1]) else "not first"
            counts[fate] += 1
            if fate == "not first":
                counts["confidently wrong"] += found.finding == "one fits"
                place = f"ranked {right.index(True) + 1}" if any(right) else "not listed"
                first = [f"{c.kind}: {c.description}" for c in found.corrections[:1]]
                report += f"; the right one is {place}; first is {first}"
            print(report, flush=True)
        print(f"{name}: {dict(counts)}", flush=True)
        total += counts
print(f"right correction first in {total['first']} of {total['first'] + total['not first']}")
print(f"a wrong one was said to fit clearly best in {total['confidently wrong']}")
