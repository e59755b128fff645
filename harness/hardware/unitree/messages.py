"""Unitree's topics, and its messages with the type hashes that its C++ SDK has for them."""

from harness.hardware.unitree.codec import Codec
from harness.recording import unitree_layouts as layouts

STATE_TOPIC, COMMAND_TOPIC = "rt/lowstate", "rt/lowcmd"
BATTERY_TOPIC, SPORT_TOPIC = "rt/lf/bmsstate", "rt/sportmodestate"
OTHER_COMMAND_TOPICS = ("rt/arm_sdk", "rt/user_lowcmd")

STATE = {
    "hg": Codec(layouts.HG_STATE, "2f38296b52aa0230b92d378b1e39"),
    "go": Codec(layouts.GO_STATE, "853a99e23d0daa1610b65c526b40"),
}
COMMAND = {
    "hg": Codec(layouts.HG_COMMAND, "6569fc15f0d47aa8600b9e91fbbc"),
    "go": Codec(layouts.GO_COMMAND, "832876ceec9737d69f6ed62a3f63"),
}
BATTERY = Codec(layouts.HG_BATTERY, "4b98d809a63f63c7cb31a818506b")
SPORT = Codec(layouts.SPORT, "9fa6ccdc5cafdeaab8a762e31044")
