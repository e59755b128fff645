"""Proximal policy optimisation, with a learning rate that follows the size of each update."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Normal, kl_divergence

from policies.training.environment import Environment
from policies.training.networks import ActorCritic
from policies.training.recipes import Stage

HORIZON, MINIBATCHES, EPOCHS = 48, 12, 3
CLIP, TRACE_DECAY, TARGET_KL = 0.2, 0.95, 0.02
ACTOR_RATES, CRITIC_RATE = (1e-5, 2e-3), 1e-3


@dataclass(frozen=True)
class Progress:
    samples: int
    reward: float
    """The mean of one control step."""
    falls: int
    noise: float

    def __str__(self) -> str:
        return (
            f"{self.samples / 1e6:4.1f} M samples, reward {self.reward:.2f}, {self.falls} falls, noise {self.noise:.2f}"
        )


@dataclass(frozen=True, eq=False)
class Experience:
    """Each is (samples, ...)."""

    observation: Tensor
    truth: Tensor
    mean: Tensor
    action: Tensor
    advantage: Tensor
    target_value: Tensor


def learn(model: ActorCritic, environment: Environment, stage: Stage) -> Iterator[Progress]:
    """Train the model in place, and report after each update."""
    actor = torch.optim.Adam([*model.actor.parameters(), model.log_noise], 3e-4, fused=True)
    critic = torch.optim.Adam(model.critic.parameters(), CRITIC_RATE, fused=True)
    samples = 0
    while samples < stage.samples:
        boldness = float(np.interp(samples / stage.samples, (0.4, 1), (1, 0.05))) if stage.anneal else 1.0
        critic.param_groups[0]["lr"] = CRITIC_RATE * max(boldness, 0.3)
        experience, reward, falls = _collect(model, environment, stage.discount)
        _update(model, experience, actor, critic, stage.entropy * boldness, TARGET_KL * boldness)
        samples += len(experience.action)
        yield Progress(samples, reward, falls, model.log_noise.exp().mean().item())


def advantages(reward: Tensor, value: Tensor, fell: Tensor, interrupted: Tensor, discount: float) -> Tensor:
    """Generalised advantage estimates, (steps, robots). `value` has one more step than the rest."""
    future = torch.where(interrupted, value[:-1], value[1:]) * ~fell  # only a fall loses the future
    advantage = reward + discount * future - value[:-1]
    for step in reversed(range(len(reward) - 1)):
        advantage[step] += discount * TRACE_DECAY * advantage[step + 1] * ~interrupted[step]
    return advantage


@torch.no_grad()
def _collect(model: ActorCritic, environment: Environment, discount: float) -> tuple[Experience, float, int]:
    rows = []
    for _ in range(HORIZON):
        observation, truth = map(torch.from_numpy, environment.observe())
        policy = model.policy(observation)
        action = policy.mean + policy.stddev * torch.randn_like(policy.mean)
        outcome = map(torch.from_numpy, vars(environment.step(action.numpy())).values())
        rows.append((observation, truth, policy.mean, action, *outcome))
    observation, truth, mean, action, reward, fell, interrupted = map(torch.stack, zip(*rows, strict=True))
    value = model.value(torch.cat([truth, torch.from_numpy(environment.observe()[1])[None]]))
    advantage = advantages((1 - discount) * reward.float(), value, fell, interrupted, discount)
    normalised = (advantage - advantage.mean()) / advantage.std()
    parts = (observation, truth, mean, action, normalised, advantage + value[:-1])
    return Experience(*(part.flatten(0, 1) for part in parts)), reward.mean().item(), int(fell.sum())


def _update(
    model: ActorCritic, seen: Experience, actor: torch.optim.Adam, critic: torch.optim.Adam, entropy: float, kl: float
) -> None:
    noise, settings = model.log_noise.detach().exp().repeat(2), actor.param_groups[0]
    for rows in (rows for _ in range(EPOCHS) for rows in torch.randperm(len(seen.action)).chunk(MINIBATCHES)):
        batch = Experience(*(part.index_select(0, rows) for part in vars(seen).values()))
        old, new = Normal(batch.mean, noise, validate_args=False), model.policy(batch.observation)
        ratio = (_log_density(new, batch.action) - _log_density(old, batch.action)).exp()
        gain = torch.minimum(ratio * batch.advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * batch.advantage).mean()
        value_error = (model.value(batch.truth) - batch.target_value).square().mean()
        with torch.no_grad():
            moved = kl_divergence(old, new).sum(-1).mean().item()
        change = 1 / 1.2 if moved > 1.5 * kl else 1.1 if moved < kl / 1.5 else 1
        settings["lr"] = float(np.clip(settings["lr"] * change, *ACTOR_RATES))
        model.zero_grad()
        torch.autograd.backward(value_error - gain - entropy * new.scale[0].log().sum())
        torch.nn.utils.clip_grad_norm_(settings["params"], 1.0)
        actor.step()
        critic.step()


def _log_density(policy: Normal, action: Tensor) -> Tensor:
    """Up to a constant."""
    return -(((action - policy.loc) / policy.scale).square() / 2 + policy.scale.log()).sum(-1)
