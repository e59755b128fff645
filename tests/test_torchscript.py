"""TorchScript as a policy, and as the reference for an ONNX export."""

import pickle

import numpy as np
import pytest
from graphs import go2_contract, save_graph, save_yaml

from harness.analysis.verify import export_parity
from harness.controller import load_network
from harness.errors import SetupError
from harness.rollout import load_subject, simulate
from harness.scenario import Scenario, Stand

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
WEIGHTS = np.random.default_rng(0).normal(scale=0.1, size=(12, 12)).astype(np.float32)


class Remembering(torch.nn.Module):
    """Normalises, and hides its state in a buffer, as Isaac Lab's exporter does."""

    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.tensor(WEIGHTS))
        self.register_buffer("_mean", torch.full((1, 12), 0.1))
        self.register_buffer("_std", torch.full((1, 12), 2.0))
        self.register_buffer("hidden", torch.ones(1, 12))  # left over from training

    def forward(self, x):
        self.hidden[:] = torch.tanh((x - self._mean) / self._std @ self.weights + self.hidden)
        return self.hidden.clone()

    @torch.jit.export
    def reset(self):
        self.hidden[:] = 0


class Counting(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.calls, self.total = 0, torch.zeros(1, 12)

    def forward(self, x):
        self.calls += 1
        self.total = self.total + x
        return self.total / self.calls


class Sampling(torch.nn.Module):
    def forward(self, x):
        return x + torch.randn(1, 12)


def save_module(module, path):
    torch.jit._script.script(module).save(str(path))
    return path


def save_export(path, normalised="scaled", fed_back="actions", weights=WEIGHTS):
    nodes = [
        ("Sub", ["obs", "mean"], "centred"),
        ("Div", ["centred", "std"], "scaled"),
        ("MatMul", [normalised, "weights"], "drive"),
        ("Add", ["drive", "h_in"], "sum"),
        ("Tanh", ["sum"], "actions"),
        ("Identity", [fed_back], "h_out"),
    ][2 * (normalised == "obs") :]
    constants = {"mean": [0.1] * 12, "std": [2] * 12, "weights": weights}
    return save_graph(path, {"obs": [1, 12], "h_in": [1, 12]}, ["actions", "h_out"], nodes, constants)


@pytest.fixture
def load(corpus, tmp_path):
    contract = save_yaml(tmp_path / "contract.yaml", go2_contract(verify={"torchscript": "policy.pt"}))
    save_module(Remembering(), tmp_path / "policy.pt")
    return lambda policy: load_subject(policy, contract, corpus / "rl_sar_go2_himloco/model/scene.xml")


@pytest.mark.parametrize("module", [Remembering, Counting])
def test_hidden_state_is_each_trials_own_and_starts_afresh(load, tmp_path, module):
    subject = load(save_module(module(), tmp_path / "module.pt"))
    trials = Scenario(Stand(), seconds=0.3).trials(3)
    together = simulate(subject, "mujoco", trials)
    (alone,) = simulate(pickle.loads(pickle.dumps(subject)), "mujoco", trials[2:])
    np.testing.assert_array_equal(alone.action, together[2].action)
    oracle = module()
    getattr(oracle, "reset", lambda: None)()
    with torch.no_grad():
        expected = [
            oracle(torch.tensor(row[None]))[0] for row in alone.joint_pos - np.float32(subject.wiring.default_pose)
        ]
    np.testing.assert_allclose(alone.action, np.stack(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({}, "agree within"),
        ({"normalised": "obs"}, "The normaliser is missing from policy.onnx"),
        ({"fed_back": "h_in"}, "the recurrent state is miswired"),
        ({"weights": WEIGHTS * 1.05}, "different weights"),
    ],
)
def test_export_parity(load, tmp_path, fault, message):
    parity = export_parity(load(save_export(tmp_path / "policy.onnx", **fault)))
    assert parity.passed == (not fault)
    assert message in parity.detail


def test_a_file_is_not_compared_with_itself(load, tmp_path):
    with pytest.raises(SetupError, match="is the policy itself"):
        export_parity(load(tmp_path / "policy.pt"))


def test_modules_that_sample_and_checkpoints_are_refused(tmp_path):
    with pytest.raises(SetupError, match="sample at random"):
        load_network(save_module(Sampling(), tmp_path / "sampling.pt"))
    torch.save(Remembering().state_dict(), tmp_path / "model_100.pt")
    with pytest.raises(SetupError, match="checkpoint must be exported first"):
        load_network(tmp_path / "model_100.pt")


def test_a_flipped_bit_in_the_weights_is_refused(tmp_path):
    layer = torch.nn.Linear(4, 2)
    content = bytearray((path := save_module(layer, tmp_path / "linear.pt")).read_bytes())
    load_network(path)
    content[content.index(layer.weight.detach().numpy().tobytes())] ^= 1
    path.write_bytes(content)
    with pytest.raises(SetupError, match="not a whole TorchScript file: Bad CRC"):
        load_network(path)
