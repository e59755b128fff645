"""Real robots' protocols, and the watchdog that stands between a policy and the motors."""
