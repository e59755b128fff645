"""What a vendor's URDF needs before MuJoCo can compile it."""

import re
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

# MuJoCo cannot move a link that has no mass at all, as between the two hinges of a universal joint.
LEAST_MASS, LEAST_INERTIA = 1e-6, 1e-9


def parse(content: bytes) -> ElementTree.Element | None:
    """The `<robot>` element, or None if this is no URDF."""
    # ROS accepts comments that strict XML does not, such as `<!-- a -- b -->`.
    bare = re.sub(rb"<!--.*?(-->|\Z)", b"", content, flags=re.DOTALL).strip()
    first = re.search(rb"<([A-Za-z]+)", bare)
    return ElementTree.fromstring(bare) if first and first[1] == b"robot" else None


def read_urdf(root: ElementTree.Element, folder: Path) -> mujoco.MjSpec:
    """The URDF as an editable model, with its meshes found and only the mass that it states."""
    for link in root.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    compiler = root.find("mujoco/compiler")
    mesh_folder = folder / (compiler.get("meshdir", "") if compiler is not None else "")
    for mesh in root.iterfind("link/collision/geometry/mesh"):
        mesh.set("filename", str(_find_mesh(mesh.get("filename", ""), folder, mesh_folder)))
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, encoding="unicode"))
    for mesh in spec.meshes:
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # accepts open meshes; mass is not from them
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    spec.compiler.boundmass, spec.compiler.boundinertia = LEAST_MASS, LEAST_INERTIA
    for geom in spec.geoms:
        geom.conaffinity = 0  # a URDF cannot exclude the links that overlap by design
    return spec


def mend_inertias(root: ElementTree.Element) -> list[str]:
    """Give a link whose inertia no body can have the nearest moments that one can; return those links."""
    mended = []
    for link in root.findall("link"):
        if (inertia := link.find("inertial/inertia")) is None:
            continue
        tensor = [[float(inertia.get("i" + min(a + b, b + a), 0)) for a in "xyz"] for b in "xyz"]
        stated, axes = np.linalg.eigh(tensor)
        moments = np.maximum(stated, LEAST_INERTIA)
        excess = moments[2] * (1 + 1e-4) - moments[0] - moments[1]  # with room for MuJoCo to round
        moments += max(excess, 0) / 3 * np.array([1, 1, -1])
        if np.any(moments != stated):
            possible = axes * moments @ axes.T
            for row, column in zip(*np.triu_indices(3), strict=True):
                inertia.set(f"i{'xyz'[row]}{'xyz'[column]}", repr(float(possible[row, column])))
        if not np.allclose(moments, stated, rtol=0.01, atol=1e-6):
            mended.append(link.get("name", ""))
    return mended


def speed_limits(root: ElementTree.Element) -> dict[str, float]:
    """The joints' `velocity` limits, which MuJoCo does not read."""
    limits = {joint.get("name", ""): joint.find("limit[@velocity]") for joint in root.findall("joint")}
    speeds = {name: float(limit.attrib["velocity"]) for name, limit in limits.items() if limit is not None}
    return {name: speed for name, speed in speeds.items() if speed > 0}


def _find_mesh(uri: str, folder: Path, mesh_folder: Path) -> Path:
    """Resolve a mesh as ROS would. A package is a folder at or above the URDF, whatever it is called now."""
    if uri.startswith("package://"):
        package, _, inside = uri.removeprefix("package://").partition("/")
        above = [folder, *folder.parents]
        candidates = [path for base in above for path in (base / package / inside, base / inside)]
    else:
        candidates = [folder / uri.removeprefix("file://"), mesh_folder / uri]
    candidates.append(mesh_folder / Path(uri).name)
    return next((path for path in candidates if path.is_file()), candidates[0])
