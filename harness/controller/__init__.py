"""The controller: a contract and a network. State goes in, and joint targets come out."""

from harness.controller.controller import Controller, Decision
from harness.controller.loading import load_network
from harness.controller.network import Network
from harness.controller.observation import Observer
from harness.controller.terms import TERMS, Inputs

__all__ = ["TERMS", "Controller", "Decision", "Inputs", "Network", "Observer", "load_network"]
