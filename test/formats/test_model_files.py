"""Mesh and point files."""

import json

import numpy as np
import pytest
import trimesh

from rig.geometry import blob, transform
from rig.results import run
from ros_adds import InputError, Model

PUBLISHED = {
    "ycb_mug.xyz": (2621, 0.12452),
    "ycb_bowl.xyz": (2621, 0.16115),
    "ycb_cracker_box.xyz": (2621, 0.26880),
    "ycb_power_drill.xyz": (2621, 0.22601),
    "ycb_tomato_soup_can.xyz": (2621, 0.12012),
    "ycb_bowl.obj": (7866, 0.16192),
    "ycb_bowl.pcd": (7866, 0.16192),
    "ycb_power_drill.obj": (7866, 0.22617),
    "ycb_chef_can.ply": (7678, 0.17206263),
    "lm_ape.ply": (5841, 0.10209866),
    "lm_ape.pcd": (5841, 0.10209866),
    "lm_eggbox.ply": (18473, 0.16462759),
    "tless_01.ply": (42134, 0.06351507),
    "tless_06.ply": (2840, 0.10826539),
    "ur5e_base.dae": (2487, 0.16628),
    "ur5e_base.glb": (2487, 0.16628),
    "ur5e_wrist3.stl": (73, 0.08529),
    "box_cad.STL": (8, 0.17885469),
}
BOX = (0.03, 0.04, 0.12)  # with a diagonal of 0.13


def box_file(path, scale=1.0):
    trimesh.creation.box(np.multiply(BOX, scale)).export(path)
    return path


@pytest.mark.parametrize("name", PUBLISHED)
def test_real_models(data, name):
    model = Model.load(data / "models" / name, samples=0)
    assert (len(model.points), model.diameter) == pytest.approx(PUBLISHED[name], abs=5e-6)


@pytest.mark.parametrize("suffix", ["ply", "obj", "stl", "dae", "glb", "off"])
def test_a_coarse_mesh_is_sampled_evenly_over_its_surface(tmp_path, suffix):
    model = Model.load(box_file(tmp_path / f"box.{suffix}"))
    on_face = np.isclose(np.abs(model.points), np.divide(BOX, 2))
    areas = np.prod(BOX) / BOX
    assert model.diameter == pytest.approx(0.13)
    assert len(model.points) == 5000 and on_face.any(axis=1).all()
    assert on_face.mean(axis=0) == pytest.approx(areas / areas.sum(), abs=0.002)
    assert np.array_equal(model.points, Model.load(tmp_path / f"box.{suffix}").points)


def test_units(tmp_path):
    assert Model.load(box_file(tmp_path / "mm.stl", 1000)).diameter == pytest.approx(0.13)
    unclear = box_file(tmp_path / "cm.stl", 100)
    with pytest.raises(InputError, match="model_units"):
        Model.load(unclear)
    assert Model.load(unclear, "cm").diameter == pytest.approx(0.13)
    assert Model.load(unclear, "in").diameter == pytest.approx(13 * 0.0254)


def test_a_collada_unit_is_applied(tmp_path):
    path = box_file(tmp_path / "box.dae", 100)
    path.write_text(path.read_text().replace("<asset>", '<asset><unit name="cm" meter="0.01"/>'))
    assert Model.load(path).diameter == pytest.approx(0.13)


def test_a_scene_keeps_its_node_transforms(tmp_path):
    scene = trimesh.Scene()
    for x in (0, 0.06):
        scene.add_geometry(trimesh.creation.box(BOX), transform=transform((x, 0, 0)))
    scene.export(tmp_path / "two.glb")
    assert Model.load(tmp_path / "two.glb").diameter == pytest.approx(np.hypot(0.15, 0.04))


@pytest.mark.parametrize(
    "text",
    [
        "0 0 0\n0.3 0.4 0\n",
        "\ufeffMy scan\r\n\r\nX,Y,Z\r\n0,0,0\r\n0.3,0.4,0\r\n,,\r\n",
        "0;0;0\n0,3;0,4;0",
        "2\n0 0 0 255 0 0\n0.3\t0.4\t0 255 0 0\n",
        "id x y z\n1 0 0 0\n2 0.3 0.4 0\n",
        "x [cm],y [cm],z [cm]\n0,0,0\n30,40,0\n",
    ],
)
def test_point_files_as_people_save_them(tmp_path, text):
    (tmp_path / "scan.xyz").write_bytes(text.encode())
    assert Model.load(tmp_path / "scan.xyz").diameter == pytest.approx(0.5)


def test_package_uris(tmp_path, monkeypatch):
    (tmp_path / "share" / "things").mkdir(parents=True)
    box_file(tmp_path / "share" / "things" / "box.stl")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{tmp_path}")
    assert Model.load("package://things/box.stl").diameter == pytest.approx(0.13)
    with pytest.raises(InputError, match="'others'.*Source"):
        Model.load("package://others/box.stl")


@pytest.mark.parametrize("suffix", ["ply", "obj", "stl", "dae", "glb", "off", "pcd", "xyz", "step"])
@pytest.mark.parametrize("content", [None, b"", b"no model\n", bytes(range(256))])
def test_a_missing_empty_or_broken_model_gives_one_message(tmp_path, suffix, content):
    path = tmp_path / f"bad.{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match="bad"):
        Model.load(path)


@pytest.mark.parametrize(
    "name",
    [
        "lm_ape.ply",
        "lm_ape.pcd",
        "ycb_bowl.pcd",
        "ur5e_wrist3.stl",
        "ur5e_base.glb",
        "ur5e_base.dae",
    ],
)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_model_that_is_cut_short_is_refused(data, tmp_path, name, share):
    content = (data / "models" / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(InputError):
        Model.load(tmp_path / name)


def test_bare_faces_are_pointed_out(data):
    assert "model_samples" in run("info", data / "models" / "tless_06.ply").out
    assert not Model.load(data / "models" / "tless_06.ply", samples=5000).warnings
    assert not Model.load(data / "models" / "ycb_bowl.obj").warnings


def test_symmetry_from_models_info(tmp_path):
    np.savetxt(tmp_path / "thing.xyz", blob())
    info = {"7": {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [20, 0, 0]}]}}
    (tmp_path / "models_info.json").write_text(json.dumps(info))
    model = Model.load(tmp_path / "thing.xyz", symmetry=f"{tmp_path}/models_info.json:7")
    turned = transform((0.02, 0, 0), (0, 0, 2 * np.pi / 5)) @ transform((-0.02, 0, 0))
    assert model.mssd(np.eye(4), turned) == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="It has 7"):
        Model.load(tmp_path / "thing.xyz", symmetry=f"{tmp_path}/models_info.json:8")
