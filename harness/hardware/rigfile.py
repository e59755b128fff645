"""The rig file's keys. docs/hardware.md describes each of them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from harness.errors import unknown
from harness.files import Schema, read_yaml, validate
from harness.hardware.unitree.remote import BUTTONS

PROTOCOLS = ("unitree", "ros2", "shared_memory")
Monitored = Literal["temperature", "battery", "remote"]
RosTopic = Annotated[str, Field(pattern=r"^(/[A-Za-z_][A-Za-z0-9_]*)+$")]
Timeout = Annotated[float, Field(gt=0, le=10)]


class Network(Schema):
    interface: str | None = Field(None, pattern=r"^[A-Za-z0-9_.:-]{1,32}$")
    """Without one, nothing leaves loopback."""
    domain: int = Field(1, ge=0, le=232)

    @property
    def is_loopback(self) -> bool:
        return self.interface in (None, "lo", "lo0")

    @model_validator(mode="after")
    def _domain_zero_is_deliberate(self) -> Self:
        if self.domain == 0 and self.interface is None:
            raise ValueError("domain 0 is where real robots listen, so it needs a named `interface`, such as `lo`.")
        return self


class Unitree(Network):
    model: Literal["G1", "H1", "H1-2", "Go2"]
    variant: int | None = Field(None, ge=0, le=255)
    """The `mode_machine` of a G1 or H1-2."""
    motors: tuple[str, ...] | None = None
    """The joint at each motor index, if the robot's file does not use Unitree's names."""
    odometry: Literal["rt/sportmodestate"] | RosTopic | None = None
    full_stick: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1.0, 1.0, 1.0)
    """The vx, vy and yaw rate that the deploy program makes of a stick at its end."""
    crc_and_tick: bool = True
    """False for a simulator that leaves them at zero."""
    motion_switcher: bool = True
    """False for firmware that has no such service to say whether its own controller is on."""

    @property
    def family(self) -> Literal["hg", "go"]:
        return "hg" if self.model in ("G1", "H1-2") else "go"


class Ros2(Network):
    joint_states: RosTopic = "/joint_states"
    imu: RosTopic = "/imu"
    odometry: RosTopic | None = None
    joint_commands: RosTopic = "/joint_commands"
    joints: tuple[str, ...] | None = None
    """The order of the joints in a command, if not the robot's."""
    velocity: RosTopic = "/cmd_vel"
    stop: RosTopic | None = None


class SharedMemory(Schema):
    file: Path
    """Under /dev/shm, unless it is absolute."""


class Limits(Schema):
    tilt: float = Field(1.0, gt=0, le=1.6)
    joint_speed: PositiveFloat = 30.0
    body_rate: PositiveFloat = 6.0
    temperature: PositiveFloat = 85.0
    winding_temperature: PositiveFloat = 120.0
    battery: float = Field(20.0, ge=0, le=100)
    state_timeout: Timeout = 0.1
    command_timeout: Timeout = 0.045
    sensor_timeout: Timeout = 0.5
    """For a frozen IMU or encoders, and for odometry."""
    remote_timeout: Timeout = 3.0
    kp: PositiveFloat = 500.0
    kd: PositiveFloat = 20.0
    target_margin: NonNegativeFloat = 0.5
    """How far a target may lie past its joint's range."""
    target_speed: PositiveFloat = 50.0
    prompt_seconds: PositiveFloat = 120.0
    run_seconds: PositiveFloat = 1800.0


class Freeze(Schema):
    sensor: Literal["imu", "joints", "state"]
    at: NonNegativeFloat
    """Seconds after the hoist lets go."""


class Simulator(Schema):
    engine: str = "mujoco"
    let_go: Literal["after_hold", "at_once"] = "after_hold"
    delay: float = Field(0.0, ge=0, le=10)
    command_delay: float = Field(0.0, ge=0, le=10)
    jitter: float = Field(0.0, ge=0, le=10)
    loss: float = Field(0.0, ge=0, le=1)
    freeze: Freeze | None = None


class Program(Schema):
    """The user's own deploy program, which the scenarios score in place of the harness's controller."""

    run: tuple[str, ...] = ()
    """Its command line, started in the rig file's folder for each trial. Without one, it is already running."""
    start: tuple[NonNegativeFloat | str, ...] = ()
    stop: tuple[NonNegativeFloat | str, ...] = ()
    """Buttons such as `L2+up` to press, and seconds to wait, before and after a trial."""
    start_seconds: PositiveFloat = 30.0

    @model_validator(mode="after")
    def _buttons_exist(self) -> Self:
        for step in (*self.start, *self.stop):
            for button in sorted(set(step.split("+")) - set(BUTTONS)) if isinstance(step, str) else ():
                raise ValueError(unknown("button", button, BUTTONS))
        return self


class Rig(Schema):
    kind: Literal["hardware", "simulated"]
    unitree: Unitree | None = None
    ros2: Ros2 | None = None
    shared_memory: SharedMemory | None = None
    imu: str = "imu"
    """The body or site of the robot's file that carries the IMU."""
    rate: float = Field(500.0, ge=10, le=2000)
    """How often commands are sent, and a simulator's state."""
    shared_clock: bool | None = None
    trials: int = Field(3, ge=1, le=1000)
    listen_seconds: float = Field(1.0, ge=0.2, le=30)
    ramp_seconds: float = Field(2.0, ge=0.1, le=60)
    damping: PositiveFloat = 3.0
    """The kd of a stopped robot, at joints whose contract has no less."""
    damping_seconds: float = Field(3.0, ge=0.1, le=600)
    limits: Limits = Limits()
    unmonitored: tuple[Monitored, ...] = ()
    simulator: Simulator | None = None
    program: Program | None = None
    folder: Path = Field(Path(), exclude=True)

    @property
    def link(self) -> Unitree | Ros2 | SharedMemory:
        link: Unitree | Ros2 | SharedMemory = getattr(self, self.protocol)
        return link

    @property
    def protocol(self) -> str:
        return next(name for name in PROTOCOLS if getattr(self, name))

    @property
    def name(self) -> str:
        """What a run calls it, where it would name an engine."""
        return f"{self.kind}_rig"

    @property
    def is_local(self) -> bool:
        return not isinstance(self.link, Network) or self.link.is_loopback

    @property
    def trusts_stamps(self) -> bool:
        """Whether the robot stamps its messages by our clock, so that their age is known."""
        return self.is_local if self.shared_clock is None else self.shared_clock

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(getattr(self, name) is not None for name in PROTOCOLS) != 1:
            raise ValueError("give exactly one link: `unitree`, `ros2` or `shared_memory`.")
        if self.program and (self.program.start or self.program.stop) and not self.unitree:
            raise ValueError("only Unitree's remote has buttons for the program's `start` and `stop`.")
        if self.kind == "simulated":
            return self
        if self.simulator or self.program:
            raise ValueError("a rig with a `simulator` or a `program` is `kind: simulated`.")
        if isinstance(self.link, Network) and self.link.interface is None:
            raise ValueError("hardware needs a named `interface`, such as `eth0`.")
        if self.unitree and not self.unitree.crc_and_tick:
            raise ValueError("`crc_and_tick: false` is for simulators; hardware is always checked.")
        if self.unitree and self.unitree.family == "hg" and not self.unitree.variant:
            raise ValueError("unitree: state the robot's `variant`, its mode_machine, such as 5.")
        return self


def read_rig(path: Path) -> Rig:
    return validate(Rig, read_yaml(path, "rig file") | {"folder": path.absolute().parent}, path)
