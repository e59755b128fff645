"""The eyes, the steering and the legs, joined in one ONNX graph."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from harness.contract import Contract
from policies.training.navigator.eyes import PARTS, Eyes
from policies.training.navigator.legs import CROUCH_RATE, CROUCH_SCALE, crouch_action, crouch_shift
from policies.training.navigator.scans import GRID
from policies.training.navigator.steering import MEMORY, PERIOD, Steering, steer
from policies.training.networks import ActorCritic

SURE = 0.5
"""The logit from which the eyes are taken to see a ceiling."""
STAYS_DOWN = 2.5
"""Seconds from the last sight of a ceiling."""
STOPS, SETS_OFF = 0.1, 0.18
"""Distances from the goal, in m. Between them the robot keeps doing what it does."""
STATE = [1, 1, 1, 1, 3, PARTS[1], MEMORY]
"""Control steps to the next decision, seconds to stay down, crouch, whether it walks, command, relief and memory."""


class Navigator(nn.Module):
    def __init__(self, walker: Contract, eyes: Eyes, steering: Steering, legs: ActorCritic) -> None:
        """`walker` is the contract that the legs were trained with. The navigator's has the goal for its command."""
        super().__init__()
        self.eyes, self._dt = eyes, walker.control_dt
        with torch.no_grad():
            self._steering, self._legs = steering.tied(), legs.frozen()
        self._shift, self._bend = (torch.tensor(of(walker)).float() for of in (crouch_shift, crouch_action))
        self._command_scale = torch.tensor(walker.observation.terms[1].scale)

    def forward(self, observation: Tensor, grid: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        clock, goal, body = observation[:, :2], observation[:, 2:4], observation[:, 4:]
        wait, stay_down, crouch, walks, *held = torch.split(state, STATE, dim=1)
        nearness, relief, ceiling = self.eyes(grid).split(PARTS, dim=1)

        command, memory = steer(self._steering, nearness.clamp(0, 1), goal, clock, held[0], held[2])
        decides = wait < 0.5
        command, relief, memory = map(torch.where, [decides] * 3, (command, relief, memory), held, strict=True)
        wait = torch.where(decides, PERIOD / self._dt, wait) - 1
        walks = (goal.norm(dim=1, keepdim=True) > SETS_OFF + (STOPS - SETS_OFF) * walks).float()

        stay_down = torch.where(ceiling > SURE, STAYS_DOWN, stay_down - self._dt).clamp(min=0)
        crouch = (crouch + CROUCH_RATE * self._dt * (2 * (stay_down > 0).float() - 1)).clamp(0, 1)

        sensed = torch.cat([clock, self._command_scale * command * walks, body], dim=1) - crouch * self._shift
        action = self._legs(torch.cat([sensed, CROUCH_SCALE * crouch, relief], dim=1)) + crouch * self._bend
        return action, torch.cat([wait, stay_down, crouch, walks, command, relief, memory], dim=1)

    def export(self, path: Path) -> None:
        example = torch.zeros(1, len(self._shift) - 1), torch.zeros(1, *GRID).bool(), torch.zeros(1, sum(STATE))
        inputs, outputs = ["observation", "grid", "state_in"], ["action", "state_out"]
        batched = {name: {0: "batch"} for name in inputs + outputs}
        with warnings.catch_warnings(action="ignore"):  # the tracing exporter is deprecated, but needs no more packages
            torch.onnx.export(
                self,
                example,
                path,
                input_names=inputs,
                output_names=outputs,
                dynamic_axes=batched,
                opset_version=18,
                dynamo=False,
            )
