"""Mesh and point files."""

import json

import numpy as np
import pytest
import trimesh

from rig.geometry import blob, transform
from rig.results import run
from ros_adds import InputError, Model, evaluate
from ros_adds.formats.meshes.models import load_models
from ros_adds.settings.config import Config

PUBLISHED = {
    "ycb_mug.xyz": {"points": 2621, "diameter": 0.12452},
    "ycb_bowl.xyz": {"points": 2621, "diameter": 0.16115},
    "ycb_cracker_box.xyz": {"points": 2621, "diameter": 0.26880},
    "ycb_power_drill.xyz": {"points": 2621, "diameter": 0.22601},
    "ycb_tomato_soup_can.xyz": {"points": 2621, "diameter": 0.12012},
    "ycb_bowl.obj": {"points": 7866, "diameter": 0.16192},
    "ycb_bowl.pcd": {"points": 7866, "diameter": 0.16192},
    "ycb_power_drill.obj": {"points": 7866, "diameter": 0.22617},
    "ycb_chef_can.ply": {"points": 7678, "diameter": 0.17206263},
    "lm_ape.ply": {"points": 5841, "diameter": 0.10209866},
    "lm_ape.pcd": {"points": 5841, "diameter": 0.10209866},
    "lm_eggbox.ply": {"points": 18473, "diameter": 0.16462759},
    "tless_01.ply": {"points": 42134, "diameter": 0.06351507},
    "tless_06.ply": {"points": 2840, "diameter": 0.10826539},
    "ur5e_base.dae": {"points": 2487, "diameter": 0.16628},
    "ur5e_base.glb": {"points": 2487, "diameter": 0.16628},
    "ur5e_wrist3.stl": {"points": 73, "diameter": 0.08529},
    "box_cad.STL": {"points": 8, "diameter": 0.17885469},
}
BOX = (0.03, 0.04, 0.12)  # with a diagonal of 0.13


def box_file(path, scale=1.0):
    trimesh.creation.box(np.multiply(BOX, scale)).export(path)
    return path


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_real_model_has_its_published_size(data, name):
    model = Model.load(data / "models" / name, samples=0)
    found = {"points": len(model.points), "diameter": model.diameter}
    assert found == pytest.approx(PUBLISHED[name], abs=5e-6)


@pytest.fixture(scope="class", params=["ply", "obj", "stl", "dae", "glb", "off"])
def box_path(request, folder):
    return box_file(folder / f"box.{request.param}")


@pytest.fixture(scope="class")
def box(box_path):
    return Model.load(box_path)


def on_faces(points):
    """For each point and axis, whether it lies on a face across that axis."""
    return np.isclose(np.abs(points), np.divide(BOX, 2))


class TestACoarseMesh:
    def test_its_diameter_is_that_of_its_vertices(self, box):
        assert box.diameter == pytest.approx(0.13)

    def test_it_gets_5000_points(self, box):
        assert len(box.points) == 5000

    def test_the_points_lie_on_its_surface(self, box):
        assert on_faces(box.points).any(axis=1).all()

    def test_the_points_are_spread_by_area(self, box):
        areas = np.prod(BOX) / BOX
        assert on_faces(box.points).mean(axis=0) == pytest.approx(areas / areas.sum(), abs=0.002)

    def test_the_points_are_the_same_each_time(self, box, box_path):
        assert np.array_equal(box.points, Model.load(box_path).points)


def test_millimetres_are_recognised(tmp_path):
    assert Model.load(box_file(tmp_path / "mm.stl", 1000)).diameter == pytest.approx(0.13)


def test_an_unclear_unit_is_asked_for(tmp_path):
    with pytest.raises(InputError, match="model_units"):
        Model.load(box_file(tmp_path / "cm.stl", 100))


@pytest.mark.parametrize(("unit", "metres"), [("cm", 0.01), ("in", 0.0254)])
def test_a_given_unit_is_applied(tmp_path, unit, metres):
    model = Model.load(box_file(tmp_path / "box.stl", 100), unit)
    assert model.diameter == pytest.approx(13 * metres)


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
        pytest.param("0 0 0\n0.3 0.4 0\n", id="plain"),
        pytest.param(
            "\ufeffMy scan\r\n\r\nX,Y,Z\r\n0,0,0\r\n0.3,0.4,0\r\n,,\r\n", id="from a spreadsheet"
        ),
        pytest.param("0;0;0\n0,3;0,4;0", id="decimal commas"),
        pytest.param("2\n0 0 0 255 0 0\n0.3\t0.4\t0 255 0 0\n", id="a count and colours"),
        pytest.param("id x y z\n1 0 0 0\n2 0.3 0.4 0\n", id="an id column"),
        pytest.param("x [cm],y [cm],z [cm]\n0,0,0\n30,40,0\n", id="units in the header"),
    ],
)
def test_point_files_as_people_save_them(tmp_path, text):
    (tmp_path / "scan.xyz").write_bytes(text.encode())
    assert Model.load(tmp_path / "scan.xyz").diameter == pytest.approx(0.5)


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "share" / "things").mkdir(parents=True)
    box_file(tmp_path / "share" / "things" / "box.stl")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{tmp_path}")


def test_a_package_uri_is_resolved(package):
    assert Model.load("package://things/box.stl").diameter == pytest.approx(0.13)


def test_an_unknown_package_is_named(package):
    with pytest.raises(InputError, match="'others'.*Source"):
        Model.load("package://others/box.stl")


@pytest.mark.parametrize("suffix", ["ply", "obj", "stl", "dae", "glb", "off", "pcd", "xyz", "step"])
@pytest.mark.parametrize(
    "content",
    [None, b"", b"no model\n", bytes(range(256))],
    ids=["missing", "empty", "text", "binary"],
)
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


def test_sampling_mends_bare_faces(data):
    assert not Model.load(data / "models" / "tless_06.ply", samples=5000).warnings


def test_a_dense_mesh_gets_no_warning(data):
    assert not Model.load(data / "models" / "ycb_bowl.obj").warnings


@pytest.fixture
def with_models_info(tmp_path):
    """Loads a model with the symmetry of an id; only 7 has one, 20 mm off the origin."""
    np.savetxt(tmp_path / "thing.xyz", blob())
    info = {"7": {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [20, 0, 0]}]}}
    (tmp_path / "models_info.json").write_text(json.dumps(info))
    return lambda n: Model.load(tmp_path / "thing.xyz", symmetry=f"{tmp_path}/models_info.json:{n}")


def test_symmetry_comes_from_models_info(with_models_info):
    turned = transform((0.02, 0, 0), (0, 0, 2 * np.pi / 5)) @ transform((-0.02, 0, 0))
    assert with_models_info(7).mssd(np.eye(4), turned) == pytest.approx(0, abs=1e-9)


def test_a_wrong_id_lists_those_in_models_info(with_models_info):
    with pytest.raises(InputError, match="It has 7"):
        with_models_info(8)


@pytest.mark.parametrize("suffix", ["gltf", "3mf", "obj"])
def test_a_scene_of_two_boxes_keeps_both(tmp_path, suffix):
    boxes = [trimesh.creation.box((30, 40, 20)).apply_translation((0, 0, z)) for z in (0, 100)]
    trimesh.Scene(boxes).export(tmp_path / f"two.{suffix}")
    assert Model.load(tmp_path / f"two.{suffix}").diameter == pytest.approx(0.13)


def test_y_up_turns_y_onto_z(tmp_path):
    (tmp_path / "a.xyz").write_text("0 0 0\n0.1 0.2 0.3\n")
    assert Model.load(tmp_path / "a.xyz", up="y").points.tolist() == [[0, 0, 0], [0.1, -0.3, 0.2]]


def test_objects_that_differ_in_model_up_do_not_share_a_model(tmp_path):
    path = box_file(tmp_path / "box.glb")
    config = Config({"model": str(path), "objects": ["a", "b"], "b.model_up": "y"})
    sizes = [np.ptp(each.points, axis=0) for each in load_models(config).values()]
    assert np.allclose(sizes, [(0.03, 0.04, 0.12), (0.03, 0.12, 0.04)])


@pytest.mark.parametrize(("up", "said"), [("z", "as it is stored"), ("y", "turned from y up")])
def test_the_line_about_a_gltf_model_says_how_it_stands(tmp_path, up, said):
    assert said in run("info", box_file(tmp_path / "box.glb"), "--model-up", up).out


def test_a_gltf_with_y_up_scores_as_its_obj(data):
    at = data / "misread" / "gltf_y_up"
    given = {"estimate": at / "estimate.txt", "ground_truth": at / "truth.txt", "model_samples": 0}
    results = evaluate(model=at / "plate_8in.gltf", model_up="y", **given)
    assert results.summary["overall"]["recall"] == 1


def ball_as_text(suffix):
    """It is 0.2 across, with 162 vertices."""
    ball = trimesh.creation.icosphere(2, 0.1)
    rows = "".join(f"{x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in ball.vertices)
    header = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 162\nHEIGHT 1\nPOINTS 162\nDATA ascii\n"
    if suffix in ("xyz", "pcd"):
        return (header * (suffix == "pcd") + rows).rstrip()
    if suffix == "ply":
        return ball.export(file_type="ply", encoding="ascii").decode().rstrip()
    return ball.export(file_type={"stl": "stl_ascii"}.get(suffix, suffix)).rstrip()


@pytest.mark.parametrize("suffix", ["obj", "ply", "off", "stl", "pcd", "xyz"])
class TestAModelAsText:
    def test_it_needs_no_last_line_end(self, tmp_path, suffix):
        (path := tmp_path / f"a.{suffix}").write_text(ball_as_text(suffix))
        assert Model.load(path, samples=0).diameter == pytest.approx(0.2, abs=1e-5)

    def test_a_last_line_without_its_last_word_is_refused(self, tmp_path, suffix):
        (path := tmp_path / f"a.{suffix}").write_text(ball_as_text(suffix).rsplit(None, 1)[0])
        with pytest.raises(InputError):
            Model.load(path)


@pytest.mark.parametrize("suffix", ["pcd", "xyz"])
def test_a_cut_in_the_last_number_is_refused(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}").write_text(ball_as_text(suffix)[:-3])
    with pytest.raises(InputError, match="last number"):
        Model.load(path)


@pytest.mark.parametrize(("lines", "cause"), [(100, "no faces"), (200, "of its 162 vertices")])
def test_an_obj_that_is_cut_at_a_line_end_is_refused(tmp_path, lines, cause):
    (path := tmp_path / "a.obj").write_text("".join(ball_as_text("obj").splitlines(True)[:lines]))
    with pytest.raises(InputError, match=cause):
        Model.load(path)


def test_a_loose_vertex_that_changes_the_size_is_refused(tmp_path):
    (path := tmp_path / "a.obj").write_text(ball_as_text("obj") + "\nv 1 0 0\n")
    with pytest.raises(InputError, match="162 of its 163"):
        Model.load(path)


def test_an_obj_may_have_polygons_and_indices_that_count_back(tmp_path):
    square = "v 0 0 {0}\nv 1 0 {0}\nv 1 1 {0}\nv 0 1 {0}\nf -4//1 -3//1 \\\n-2//1 -1//1 # a\n"
    (path := tmp_path / "a.obj").write_text(square.format(0) + square.format(1))
    assert Model.load(path, "m").mesh.areas.tolist() == [0.5] * 4
