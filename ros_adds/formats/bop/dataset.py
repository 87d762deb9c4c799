"""A dataset folder in the BOP layout."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ros_adds.errors import InputError
from ros_adds.evaluation.bop import Case
from ros_adds.formats.bop.estimates import Key, bop_pose
from ros_adds.formats.files import json_file
from ros_adds.formats.meshes import models_info
from ros_adds.formats.meshes.models import Model
from ros_adds.geometry.matrices import Floats

_SENSORS = ("", "_photoneo", "_xyz", "_3dlong")  # on which BOP scores IPD, XYZ-IBD and ITODD-MV
_ITODD = [2, 3, 4, 5, 7, 8, 9, 11, 12, 14, 17, 18, 19, 23, 24, 25, 27, 28]
# The objects for which bop_toolkit takes ADD-S, by dataset.
_AMBIGUOUS: dict[str, Container[int]] = {
    "lm": [3, 7, 10, 11],
    "lmo": [10, 11],
    "tless": range(1, 31),
    "tudl": [],
    "tyol": [3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 15, 16, 17, 18, 19, 21],
    "ruapc": [8, 9, 12, 13],
    "icmi": [1, 2, 6],
    "icbin": [1],
    "itodd": _ITODD,
    "itoddmv": _ITODD,
    "hbs": [10, 12, 18, 29],
    "hb": [6, 10, 11, 12, 13, 14, 18, 24, 29],
    "ycbv": [1, 13, 14, 16, 18, 19, 20, 21],
    "hope": [],
    "hopev2": [],
    "hot3d": [1, 2, 3, 5, 22, 24, 25, 29, 30, 32],
    "handal": [26, 35, 36, 37, 38, 39, 40],
    "ipd": [8, 14, 18, 19, 20],
    "xyzibd": [1, 2, 5, 8, 9, 11, 12, 16, 17],
}


class Dataset:
    def __init__(self, folder: Path, split: str | None, targets: Path | None) -> None:
        self.folder = folder
        self._pictures: dict[int, dict[str, Path]] = {}
        self.targets_file = targets or folder / "test_targets_bop19.json"
        with json_file(self.targets_file, "a BOP dataset's list of targets") as listed:
            self.targets: dict[Key, int] = {
                (int(t["scene_id"]), int(t["im_id"]), int(t["obj_id"])): int(t["inst_count"])
                for t in listed
            }
        splits = [split] if split else [p.name for p in sorted(folder.glob("test*")) if p.is_dir()]
        usual = [name for name in splits if name in ("test", "test_primesense")]
        if len(usual or splits) != 1:
            found = ", ".join(splits) or "none"
            raise InputError(
                f"Name the folder of test scenes in {folder} with --split; found {found}."
            )
        self.split = (usual or splits)[0]

    def model(self, object_id: int) -> Model:
        """The evaluation mesh's vertices, with the published diameter and symmetries."""
        folder = self.folder / "models_eval"
        with json_file(folder / "models_info.json", models_info.WHAT) as objects:
            entry = objects[str(object_id)]
            symmetry, diameter = models_info.symmetry_of(entry), entry["diameter"] / 1000
        model = Model.load(folder / f"obj_{object_id:06d}.ply", "mm", 0, symmetry=symmetry)
        model.diameter = diameter
        return model

    def takes_adds(self, object_id: int, model: Model) -> bool:
        """By BOP's list for the dataset that the folder is named after, or else by symmetry."""
        listed = _AMBIGUOUS.get(self.folder.resolve().name.lower())
        return not model.symmetry.is_trivial if listed is None else object_id in listed

    def picture(self, scene: int, image: int) -> Path | None:
        folder = self.folder / self.split / f"{scene:06d}"
        if scene not in self._pictures:
            sensor = _sensor(folder)
            files = [*folder.glob(f"gray{sensor}/[0-9]*"), *folder.glob(f"rgb{sensor}/[0-9]*")]
            self._pictures[scene] = {file.stem: file for file in files}
        return self._pictures[scene].get(f"{image:06d}")

    def cases(self, estimates: Mapping[Key, list[Floats]]) -> Iterator[tuple[int, Case]]:
        """Each target with its object's id, image by image."""
        for scene, in_scene in groupby(sorted(self.targets), key=lambda key: key[0]):
            keys = list(in_scene)
            folder = self.folder / self.split / f"{scene:06d}"
            sensor = _sensor(folder)
            truths = self._truths(folder, sensor, keys)
            with json_file(
                folder / f"scene_camera{sensor}.json", "a BOP scene's cameras"
            ) as listed:
                own = {image: listed[str(image)] for _, image, _ in keys}
                cameras = {
                    image: (np.reshape(c["cam_K"], (3, 3)), c.get("depth_scale", 1.0) / 1000)
                    for image, c in own.items()
                }
            width = self._image_width(folder, sensor)
            for image, in_image in groupby(keys, key=lambda key: key[1]):
                K, scale = cameras[image]
                depth = _depth(folder / f"depth{sensor}", image, scale)
                for key in in_image:
                    poses = np.reshape(estimates.get(key, []), (-1, 4, 4))
                    yield key[2], Case(scene, image, truths[key], poses, K, width, depth)

    def _truths(self, folder: Path, sensor: str, keys: list[Key]) -> dict[Key, Floats]:
        """The targets are the most visible instances, as many as the list of targets says."""
        images = {image for _, image, _ in keys}
        with json_file(
            folder / f"scene_gt_info{sensor}.json", "a BOP scene's visibilities"
        ) as listed:
            visible = {i: [float(each["visib_fract"]) for each in listed[str(i)]] for i in images}
        instances = defaultdict(list)
        with json_file(folder / f"scene_gt{sensor}.json", "a BOP scene's ground truth") as listed:
            for image in images:
                pairs = zip(visible[image], listed[str(image)], strict=True)
                for _, each in sorted(pairs, key=lambda pair: -pair[0]):
                    pose = bop_pose(each["cam_R_m2c"], each["cam_t_m2c"])
                    instances[image, int(each["obj_id"])].append(pose)
        return {
            key: np.reshape(instances[key[1:]][: self.targets[key]], (-1, 4, 4)) for key in keys
        }

    def _image_width(self, scene: Path, suffix: str) -> int:
        for kind in (f"depth{suffix}", f"rgb{suffix}", f"gray{suffix}", suffix[1:] or "rgb"):
            for path in scene.glob(f"{kind}/[0-9]*"):
                with Image.open(path) as image:
                    return image.width
        sensor = self.folder / f"camera{suffix or self.split.removeprefix('test')}.json"
        files = [sensor] if sensor.is_file() else sorted(self.folder.glob("camera*.json"))
        with json_file((files or [sensor])[0], "a BOP dataset's camera") as camera:
            return int(camera["width"])


def _sensor(scene: Path) -> str:
    """What the names of a scene's files end in, where each sensor has its own."""
    found = [path.stem.removeprefix("scene_gt_info") for path in scene.glob("scene_gt_info*.json")]
    if scored := [each for each in _SENSORS if each in found]:
        return scored[0]
    if len(found) > 1:
        raise InputError(
            f"{scene} has ground truth for several sensors ({', '.join(sorted(found))}). Keep the "
            "files of the one that the estimates are for."
        )
    return found[0] if found else ""


def _depth(folder: Path, image: int, metres_per_unit: float) -> NDArray[np.float32] | None:
    for suffix in ("png", "tif"):
        if (path := folder / f"{image:06d}.{suffix}").is_file():
            with Image.open(path) as file:
                return np.asarray(file, np.float32) * np.float32(metres_per_unit)
    return None
