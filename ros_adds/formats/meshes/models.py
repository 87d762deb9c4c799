"""Loads a model from a file: its unit, the points to score, and its symmetry."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.meshes.models_info import read_symmetry
from ros_adds.formats.meshes.readers import read_mesh
from ros_adds.geometry.diameter import diameter
from ros_adds.geometry.mesh import Mesh
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.model import PointModel
from ros_adds.metrics.table import Needs
from ros_adds.settings import values
from ros_adds.settings.config import Config
from ros_adds.settings.schema import UNITS

_FEW_VERTICES = 1000
_DEFAULT_SAMPLES = 5000


class Model(PointModel):
    """A model that can also be read from a file."""

    unit = "as given"

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        units: str = "auto",
        samples: int | str = "auto",
        search: str = "auto",
        symmetry: Symmetry | str | Sequence[str] | None = None,
        up: str = "z",
    ) -> "Model":
        """Read a mesh or point file, or a `package://` URI, into metres.

        `up="y"` turns the file's y onto z. The symmetry is that of the turned model.
        """
        chosen = {"model_units": units, "model_samples": samples, "model_up": up}
        (settings,) = Config({"model": os.fspath(path), **chosen}).objects.values()
        file = locate(os.fspath(path))
        mesh, declared = read_mesh(file)
        size = diameter(mesh.vertices)
        unit, scale, reason = _choose_unit(file, size, settings.model_units, declared)
        vertices = mesh.vertices * scale
        if settings.model_up == "y":
            vertices = vertices[:, [0, 2, 1]] * [1, -1, 1]
        mesh = Mesh(np.ascontiguousarray(vertices), mesh.faces)
        count = _sample_count(file, mesh, settings.model_samples)
        if not isinstance(symmetry, Symmetry) and not values.is_none(symmetry):
            symmetry = values.words(symmetry)
            if ".json" in symmetry[0].lower():
                file_name, _, object_id = symmetry[0].rpartition(":")
                symmetry = read_symmetry(locate(file_name or object_id), object_id)
        loaded = cls(mesh.sample(count) if count else mesh.vertices, search, symmetry or None, mesh)
        loaded.unit, loaded.diameter = unit, size * scale
        loaded.notes.insert(
            0,
            f"{file.name}: {len(loaded.points):,} {'surface samples' if count else 'vertices'}, "
            f"diameter {loaded.diameter:.5f} m, unit {unit} ({reason})."
            + _about_axes(file, settings.model_up),
        )
        has_surface = not count and mesh.areas.sum() > 0
        if has_surface and (bare := mesh.share_in_large_faces(loaded.diameter / 5)) > 0.3:
            loaded.warnings.append(
                f"{bare:.0%} of the surface of {file.name} is large bare faces, so its vertices "
                "crowd on details, which outweigh the rest. Set `model_samples` to 5000."
            )
        return loaded


def load_models(
    config: Config, loaded_before: dict[object, Model] | None = None
) -> dict[str, Model]:
    """Each object's model; objects that are set up alike share one."""
    shared = {} if loaded_before is None else loaded_before
    models = {}
    for name, s in config.objects.items():
        if not s.model:  # `calibrate` does without
            continue
        key = (s.model, s.model_units, s.model_samples, s.search, s.symmetry, s.model_up)
        if key not in shared:
            shared[key] = Model.load(*key)
        models[name] = loaded = shared[key]
        if s.needs is Needs.DEPTH and (loaded.mesh is None or not len(loaded.mesh.faces)):
            raise InputError(f"The metric vsd renders a surface, and {s.model} has no faces.")
    return models


def notes_of(models: Iterable[PointModel]) -> list[str]:
    return list(dict.fromkeys(note for each in models for note in each.notes))


def locate(uri: str) -> Path:
    """A path, or a file in a package of the sourced ROS workspaces."""
    if uri.startswith("file://"):
        return Path(unquote(uri.removeprefix("file://")))
    if not uri.startswith("package://"):
        return Path(os.path.expanduser(uri))  # noqa: PTH111 (Path.expanduser raises for ~unknown)
    package, _, inside = uri.removeprefix("package://").partition("/")
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if (share := Path(prefix, "share", package)).is_dir():
            return share / inside
    raise InputError(
        f"The package '{package}' of {uri} is not found. Source its workspace, or give a path."
    )


def _choose_unit(
    file: Path, size: float, wanted: str, declared: float | None
) -> tuple[str, float, str]:
    if wanted != "auto":
        return wanted, UNITS[wanted], "as set"
    if declared:
        name = next((name for name, scale in UNITS.items() if scale == declared), f"{declared} m")
        return name, declared, "as the file says"
    if 1.5 < size < 50:
        raise InputError(
            f"The model {file} measures {size:.4g} across, which could be metres, centimetres, "
            "millimetres or inches. Set `model_units` to m, cm, mm or in."
        )
    unit = "m" if size <= 1.5 else "mm"
    return unit, UNITS[unit], "going by its size"


def _about_axes(file: Path, up: str) -> str:
    if up == "y":
        return " It is turned from y up to z up."
    if file.suffix.lower() in (".gltf", ".glb"):
        return " It is used as it is stored, but RViz turns glTF. For that, set `model_up` to y."
    return ""


def _sample_count(file: Path, mesh: Mesh, wanted: int | str) -> int:
    if wanted == "auto":
        coarse = len(mesh.vertices) < _FEW_VERTICES and mesh.areas.sum() > 0
        return _DEFAULT_SAMPLES if coarse else 0
    if wanted and not mesh.areas.sum() > 0:
        raise InputError(f"{file} has no surface to sample. Set `model_samples` to 0 or auto.")
    return int(wanted)
