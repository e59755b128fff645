"""Files of a training run that add a fact or two to an export: mjlab's `env.yaml` and rsl_rl's `agent.yaml`."""

from pydantic import PositiveFloat

from harness.contract.partial import Values
from harness.contract.readers.base import Context, Count, Reader, Upstream
from harness.files import validate


class _Mujoco(Upstream):
    timestep: PositiveFloat


class _Simulation(Upstream):
    mujoco: _Mujoco


class _MjlabEnv(Upstream):
    decimation: Count
    sim: _Simulation


class _Model(Upstream):
    actor_obs_normalization: bool | Values | None = None
    obs_normalization: bool | None = None


class _Agent(Upstream):
    """rsl_rl has moved the switch twice."""

    empirical_normalization: bool | Values | None = None
    policy: _Model = _Model()
    actor: _Model = _Model()


def read(data: Values, _context: Context) -> Values:
    if "decimation" in data:
        env = validate(_MjlabEnv, data)
        return {"control_hz": round(1 / (env.sim.mujoco.timestep * env.decimation), 9)}
    agent = validate(_Agent, data)
    switches = (agent.empirical_normalization, agent.policy.actor_obs_normalization, agent.actor.obs_normalization)
    return {"normalised": any(switch is True for switch in switches)}


def _recognises(data: Values) -> bool:
    from_mjlab = "decimation" in data and isinstance(data.get("sim"), dict) and "mujoco" in data["sim"]
    return from_mjlab or {"num_steps_per_env", "algorithm"} <= data.keys()


READER = Reader(_recognises, read, supplement=True)
