# This project's limits, waivers and regression margins. Each run records them, and its report shows them.
# A misspelt name is an error. A failure message gives the name of its limit.

# Change a limit of the suite. A bare number is where it fails; `null` turns a level off.
limits:
#  standing_drift: {warn: 0.05, fail: 0.1}
#  response_time: 1.5

# Accept a failure, with a reason. Name a limit, a test, or a test in one engine; `*` matches anything.
waivers:
#  standing_spin: The operator holds the heading while it stands.
#  test_turns_in_place[pybullet]: It never turns in place in the field.

# How much a metric may worsen against a baseline, in the metric's own unit.
margins:
#  drift_speed: 0.02

# Recordings from the real robot, as mappings or imported traces. See `harness log import`.
recordings:
#  - recordings/corridor.yaml
