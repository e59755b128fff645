"""The depth camera in InstinctLab's `env.yaml`, and the encoder that instinct_rl exports for its images."""

import math
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from harness import frames
from harness.contract.partial import Assumed, Unknown, Values
from harness.contract.readers.base import Context, Upstream
from harness.errors import SetupError
from harness.files import validate

FUNCTION = "delayed_visualizable_image"
DEPTH = "distance_to_image_plane_noised_history"
DESCRIBE = "Describe the camera as `sensors: {depth: {...}}`."


class _Images(Upstream):
    data_type: str
    sensor_cfg: dict[str, Any] | None = None
    history_skip_frames: int = 1
    num_output_frames: int = 1
    delayed_frame_ranges: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)


class _Offset(Upstream):
    pos: tuple[float, float, float]
    rot: tuple[float, float, float, float]
    convention: str


class _Pinhole(Upstream):
    width: int
    height: int
    focal_length: PositiveFloat
    horizontal_aperture: PositiveFloat
    vertical_aperture: PositiveFloat | None = None
    horizontal_aperture_offset: float = 0.0
    vertical_aperture_offset: float = 0.0

    @property
    def is_square_and_centred(self) -> bool:
        across, down = self.horizontal_aperture, self.vertical_aperture
        is_square = down is None or math.isclose(down * self.width, across * self.height, rel_tol=0.01)
        return is_square and not self.horizontal_aperture_offset and not self.vertical_aperture_offset


class _Step(Upstream):
    """The keys of all the steps that the harness runs."""

    func: str
    crop_region: tuple[int, ...] = (0, 0, 0, 0)
    resize_shape: list[int] | None = None
    kernel_size: int = 3
    sigma: float = 1.0
    depth_range: tuple[float, float] = (0.0, 10.0)
    normalize: bool = True
    output_range: tuple[float, float] = (0.0, 1.0)


class _Camera(Upstream):
    prim_path: str
    update_period: PositiveFloat
    offset: _Offset
    pattern_cfg: _Pinhole
    min_distance: float = 0.0
    noise_pipeline: dict[str, _Step | None]


def read(parameters: Values, scene: Values, control_hz: float | None, w_first: bool, context: Context) -> Values:
    """The contract's `sensors` and `encoder`, from the parameters of the observation's image term."""
    images = validate(_Images, parameters, FUNCTION)
    name = (images.sensor_cfg or {}).get("name", "camera")
    camera = validate(_Camera, scene.get(str(name)), f"scene.{name}")
    if context.export.path.with_name("policy_normalizer.npz").exists():
        raise SetupError("policy_normalizer.npz lies outside the graph, which is not supported. Export it inside.")
    return {
        "sensors": {"depth": _depth(camera, images, w_first)},
        "encoder": _encoder(camera, images, control_hz, context),
    }


def _depth(camera: _Camera, images: _Images, w_first: bool) -> Values | Unknown:
    pinhole, offset = camera.pattern_cfg, camera.offset
    if images.data_type != DEPTH or not pinhole.is_square_and_centred:
        return Unknown(f"only {DEPTH}, from a centred pinhole with square pixels, can be read. {DESCRIBE}")
    angles: list[float] | Unknown = np.degrees(frames.to_euler(np.array(offset.rot))).round(4).tolist()
    if offset.convention != "world" or not w_first:
        angles = Unknown("`rot` is read only in the `world` convention, with w first. Give roll, pitch and yaw.")
    depth = {
        "body": camera.prim_path.rpartition("/")[2],
        "position": offset.pos,
        "angles": angles,
        "pixels": [pinhole.width, pinhole.height],
        "fov": round(math.degrees(2 * math.atan(pinhole.horizontal_aperture / 2 / pinhole.focal_length)), 4),
        "hz": round(1 / camera.update_period, 9),
        "latency": [count * camera.update_period for count in images.delayed_frame_ranges],
        "range": Unknown("the file does not clip distances. Give [nearest, furthest], in m."),
    }
    for label, step in camera.noise_pipeline.items():
        keys = _keys(step, camera.min_distance) if step else {}
        if keys is None:
            return Unknown(f"the harness cannot run the step `{label}` of its `noise_pipeline`. {DESCRIBE}")
        depth |= keys
    return depth


def _keys(step: _Step, nearest: float) -> Values | None:
    """What one step of the pipeline is in the contract, if it can be said there."""
    low, high = step.depth_range
    match step.func.rpartition(":")[2]:
        case "crop_and_resize" if step.resize_shape is None:
            return {"crop": step.crop_region}
        case "gaussian_blur_noise":
            return {"blur": {"size": step.kernel_size, "sigma": step.sigma}}
        case "depth_normalization" if low <= nearest < high:
            start, end = step.output_range if step.normalize else step.depth_range
            scale = (end - start) / (high - low)
            return {"range": [nearest, high], "scale": scale, "offset": start - scale * low}
    return None


def _encoder(camera: _Camera, images: _Images, control_hz: float | None, context: Context) -> Assumed | Unknown:
    files = sorted(context.export.path.parent.glob("[0-9]-*.onnx"))
    stride = max(images.history_skip_frames, 1) * (control_hz * camera.update_period if control_hz else 1)
    if len(files) != 1 or not math.isclose(stride, round(stride)):
        return Unknown(
            "it takes one file such as 0-depth_encoder.onnx beside the policy, and frames that are whole control "
            "steps apart. Give it as `encoder: {file, observation}`."
        )
    history = {"length": max(images.num_output_frames, 1), "stride": round(stride), "layout": "per_term"}
    observation = {"terms": ["depth"], "history": history | {"order": "oldest_first", "fill": "first"}}
    why = "instinct_rl exports it under that name" + ", and the camera runs at the control rate" * (not control_hz)
    return Assumed({"file": str(files[0].absolute()), "observation": observation}, why)
