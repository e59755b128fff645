# Unitree G1 tracking a double spin kick, from mjlab. The rest is in the ONNX file's metadata.
control_hz: 50
action: {clip_to_joint_range: true}  # as the release of mjlab that trained it
