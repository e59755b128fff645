"""The actor of Gallant's supplement, with random weights. The trained ones are not public."""

import numpy as np
import onnx
import onnx.parser
from onnx.numpy_helper import from_array

GRAPH = """
<ir_version: 9, opset_import: ["": 18]>
actor (float[1, 504] policy, {kind}[{grid}] grid_map_) => (float[1, 29] action) {{
    centred = Sub(policy, mean)
    normalised = Div(centred, deviation)
    a = Gemm(normalised, mlp1)
    b = LayerNormalization(a, ones256)
    c = Mish(b)
    own = Gemm(c, mlp2)
    voxels = Cast<to = 1>(grid_map_)
    d = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(voxels, conv1)
    e = Mish(d)
    f = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(e, conv2)
    g = Mish(f)
    h = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(g, conv3)
    i = Mish(h)
    j = Flatten(i)
    k = Gemm(j, cnn1)
    l = LayerNormalization(k, ones64)
    m = Mish(l)
    seen = Gemm(m, cnn2)
    both = Concat<axis = 1>(own, seen)
    n = Mish(both)
    o = Gemm(n, fusion)
    latent = Mish(o)
    action = Gemm(latent, head)
}}
"""


def write_random_actor(path, shape=(40, 32, 32), kind="bool"):
    random = np.random.default_rng(0)
    flat = 8 * -(-shape[1] // 8) * -(-shape[2] // 8)
    dense = {"mlp1": (504, 256), "mlp2": (256, 256), "cnn1": (flat, 64), "cnn2": (64, 64), "fusion": (320, 256)}
    weights = {name: random.normal(size=size) / size[0] ** 0.5 for name, size in dense.items()}
    for name, channels in (("conv1", shape[0]), ("conv2", 8), ("conv3", 8)):
        weights[name] = random.normal(size=(8, channels, 3, 3)) / (3 * channels**0.5)
    weights |= {"head": random.normal(0, 0.01, (256, 29)), "ones256": np.ones(256), "ones64": np.ones(64)}
    weights |= {"mean": random.normal(0, 0.1, 504), "deviation": random.uniform(1, 2, 504)}
    model = onnx.parser.parse_model(GRAPH.format(kind=kind, grid=", ".join(map(str, (1, *shape)))))
    model.graph.initializer.extend(from_array(value.astype(np.float32), name) for name, value in weights.items())
    onnx.save(model, path)
    return path
