# ANYmal C from mjlab. The rest is in the ONNX file's metadata.
control_hz: 50
commands: {vx: [-1, 1], vy: [-1, 1], yaw_rate: [-0.5, 0.5]}
