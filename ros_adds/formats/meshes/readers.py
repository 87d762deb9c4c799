"""Reads mesh and point files."""

import logging
import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ros_adds import limits
from ros_adds.errors import InputError, load_library
from ros_adds.formats.cells import split_unit, unit_of
from ros_adds.formats.meshes.damage import check_faces, check_text
from ros_adds.formats.meshes.obj import read_obj
from ros_adds.formats.tables import Table
from ros_adds.geometry.matrices import Floats, placed
from ros_adds.geometry.mesh import Mesh
from ros_adds.metrics.model import checked_points
from ros_adds.metrics.open3d_library import load_open3d
from ros_adds.settings.schema import UNITS

SUFFIXES = (".ply", ".obj", ".stl", ".dae", ".glb", ".gltf", ".3mf", ".off", ".pcd", ".xyz")
UNREAD = (".step", ".stp", ".iges", ".igs", ".sldprt", ".fbx", ".blend", ".usd", ".usdz", ".wrl")
_NO_FACES = np.empty((0, 3), np.intp)
_LIBRARIES = {".dae": ["collada"], ".3mf": ["lxml", "networkx"]}
_HEAD_BYTES = 1 << 16


def read_mesh(path: Path) -> tuple[Mesh, float | None]:
    """The distinct vertices with their faces, and metres per unit if the file says."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"The model file {path} does not exist. Check `model`.")
    if suffix not in SUFFIXES:
        kind = {".stp": "STEP", ".igs": "IGES"}.get(suffix, suffix[1:].upper() or "unnamed")
        raise InputError(
            f"The model {path} is in the {kind} format, which is not read. It must be one of "
            f"{' '.join(SUFFIXES)}. Export it as a mesh."
        )
    if path.stat().st_size > limits.MODEL_FILE_BYTES:
        raise InputError(
            f"The model {path} is over {limits.MODEL_FILE_BYTES:,} bytes. Decimate it."
        )
    try:
        declared = _declared_counts(path, suffix)
        check_text(path.read_bytes(), suffix)
        read = {".xyz": _read_xyz, ".pcd": _read_pcd, ".obj": read_obj}.get(suffix, _read_scene)
        vertices, faces, unit = read(path)
        if not len(vertices):
            raise ValueError("it holds no points")
        if len(vertices) < declared[0] or len(faces) < declared[1]:
            raise ValueError("it holds less than its header says")
        if suffix == ".pcd":  # an organised cloud marks its holes with NaN
            vertices = vertices[~np.isnan(vertices).any(axis=1)]
        if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
            raise ValueError("a face names a vertex that it does not have")
        mesh = Mesh.welded(vertices, faces)
        mesh = Mesh(checked_points(mesh.vertices), mesh.faces)
        check_faces(mesh)
    except (InputError, ImportError):
        raise
    except Exception as error:  # each format's parser fails in its own way
        raise InputError(f"The model {path} cannot be read: {error}. Export it again.") from error
    return mesh, unit


def _declared_counts(path: Path, suffix: str) -> tuple[int, int]:
    """Vertices and faces by the header, since parsers accept a file that was cut short."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).decode("latin-1")
    patterns = {
        ".ply": (r"element vertex\s+(\d+)", r"element face\s+(\d+)"),
        ".pcd": (r"\nPOINTS\s+(\d+)",),
    }.get(suffix, ())
    counts = [int(found[1]) if (found := re.search(each, head)) else 0 for each in patterns]
    vertices, faces = [*counts, 0, 0][:2]
    if vertices > limits.MODEL_POINTS:
        raise InputError(
            f"The model {path} has {vertices:,} points; the limit is {limits.MODEL_POINTS:,}. "
            "Decimate it."
        )
    return vertices, faces


def _read_xyz(path: Path) -> tuple[Floats, NDArray[np.intp], float | None]:
    table = Table(path, "three numbers: x y z")
    parts = [np.empty((0, 3))]
    columns, unit = [0, 1, 2], ""
    if table.header:
        names, units = zip(*map(split_unit, table.header), strict=True)
        if {"x", "y", "z"} <= set(names):
            columns = [names.index(axis) for axis in "xyz"]
        unit = units[columns[0]]
    for block in table.blocks(columns):
        parts.append(np.transpose([block.numbers[column] for column in columns]))
        if sum(map(len, parts)) > limits.MODEL_POINTS:
            raise InputError(f"{path} has over {limits.MODEL_POINTS:,} points. Decimate it.")
    if table.cut_off:
        raise table.error("the file ends there")
    return np.concatenate(parts), _NO_FACES, UNITS.get(unit)


def _read_pcd(path: Path) -> tuple[Floats, NDArray[np.intp], None]:
    cloud = load_open3d("A PCD file").io.read_point_cloud(str(path), format="pcd")
    return np.array(cloud.points), _NO_FACES, None


def _read_scene(path: Path) -> tuple[Floats, NDArray[np.intp], float | None]:
    trimesh = load_library("trimesh")
    suffix = path.suffix.lower()
    for library in _LIBRARIES.get(suffix, ()):  # trimesh would only call the format unsupported
        load_library(library)
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scene = trimesh.load(
            path,
            suffix[1:],
            force="scene",
            process=False,
            skip_materials=True,
            fix_texture=False,
        )
    vertices, faces, count = [np.empty((0, 3))], [_NO_FACES], 0
    unit = None
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        part = scene.geometry[name]
        vertices.append(placed(np.asarray(transform), np.asarray(part.vertices, float)))
        faces.append(np.reshape(getattr(part, "faces", _NO_FACES), (-1, 3)) + count)
        count += len(part.vertices)
        # Exporters write "metres" whatever the numbers are, so only another unit says something.
        declared = part.metadata.get("units") or scene.metadata.get("units") or ""
        if suffix == ".dae" and declared:
            unit = float(declared.split("*")[0]) if "*" in declared else None
        elif suffix == ".3mf":
            unit = {**UNITS, "micron": 1e-6, "foot": 0.3048}.get(unit_of(declared))
    return np.concatenate(vertices), np.concatenate(faces).astype(np.intp), unit
