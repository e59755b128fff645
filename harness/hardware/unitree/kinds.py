"""The DDS types of Unitree's topics."""

from cyclonedds.idl import types

from harness.hardware.dds import Kind, raw_kind, sequence, struct
from harness.hardware.ros2.messages import ODOMETRY
from harness.hardware.unitree import messages

REQUEST_TOPIC, RESPONSE_TOPIC = "rt/api/motion_switcher/request", "rt/api/motion_switcher/response"
CHECK_MODE = 1001
"""Asks which of its own controllers the robot is running. It changes nothing."""

_API = "unitree_api.msg.dds_."
Identity = struct(_API + "RequestIdentity_", id=types.int64, api_id=types.int64)
Lease = struct(_API + "RequestLease_", id=types.int64)
RequestPolicy = struct(_API + "RequestPolicy_", priority=types.int32, noreply=bool)
RequestHeader = struct(_API + "RequestHeader_", identity=Identity, lease=Lease, policy=RequestPolicy)
Request = struct(_API + "Request_", header=RequestHeader, parameter=str, binary=sequence[types.byte])
Status = struct(_API + "ResponseStatus_", code=types.int32)
ResponseHeader = struct(_API + "ResponseHeader_", identity=Identity, status=Status)
Response = struct(_API + "Response_", header=ResponseHeader, data=str, binary=sequence[types.byte])

REQUEST, RESPONSE = Kind(Request, "cba4dc965d393ada76b4de081925"), Kind(Response, "48c997d379c3e18c530b5f8fe946")
STATE = {family: raw_kind(codec.layout, codec.hash) for family, codec in messages.STATE.items()}
COMMAND = {family: raw_kind(codec.layout, codec.hash) for family, codec in messages.COMMAND.items()}
BATTERY, SPORT = (raw_kind(codec.layout, codec.hash) for codec in (messages.BATTERY, messages.SPORT))


def kinds_of(family: str) -> list[Kind]:
    return [STATE[family], COMMAND[family], BATTERY, SPORT, REQUEST, RESPONSE, ODOMETRY]
