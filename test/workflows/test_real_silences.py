"""Real DOPE output, published as DOPE would: with nothing where it failed."""

import pytest

import ros_adds
from rig.replay import judge_files
from ros_adds import Model


def without_zeros(path, folder):
    rows = [line for line in path.read_text().splitlines() if any(map(float, line.split()[1:]))]
    (folder / "sent.txt").write_text("\n".join([*rows, ""]))
    return folder / "sent.txt", len(rows)


def test_the_sequence_keeps_its_recall(data, evaluate, tmp_path):
    sent, _ = without_zeros(data / "sequences" / "cracker_box_dope.txt", tmp_path)
    truth, model = (
        data / "sequences" / "cracker_box_truth.txt",
        data / "models" / "ycb_cracker_box.xyz",
    )
    results = evaluate(model=model, estimate=sent, ground_truth=truth)
    assert results.overall["recall"] == pytest.approx(242 / 1111, abs=1e-6)


@pytest.mark.parametrize("name", ["cracker_box", "sugar_box"])
@pytest.mark.parametrize("method", ["initial", "inlier", "hybrid"])
def test_each_file_of_the_study_keeps_its_recall(data, tmp_path, method, name):
    study, differences = data / "study", {}
    model = Model.load(study / "models" / f"{name}.xyz")
    for path in sorted((study / method / name).iterdir()):
        sent, count = without_zeros(path, tmp_path)
        if count >= 20:
            truth = study / "truth" / name / path.name
            told, found = (judge_files(model, each, truth)["recall"] for each in (path, sent))
            differences[path.name] = found - told
    assert len(differences) >= 17
    assert differences == pytest.approx(dict.fromkeys(differences, 0), abs=1e-12)


def test_the_rows_of_a_sparse_ground_truth_are_the_frames(data, evaluate):
    overall = case(data, evaluate, "../misread/sparse_truth").overall
    assert (overall["scored"], overall["missed"], overall["correct"]) == (246, 105, 234)


def test_stamps_in_milliseconds_hide_no_frame(data, evaluate):
    folder, model = data / "misread" / "ms_from_zero", data / "models" / "ycb_power_drill.xyz"
    files = {"estimate": folder / "estimate.csv", "ground_truth": folder / "truth.csv"}
    assert evaluate(model=model, **files).overall["recall"] == 0.7


def test_trials_that_are_scored_together_miss_what_they_miss_apart(data):
    bags, cell = sorted((data / "cell").glob("trial_*.mcap")), data / "cell"
    config = [cell / "lab.yaml", cell / "calibration.yaml"]
    together, *apart = (
        ros_adds.evaluate(each, config=config, model_samples=50).summary["overall"]
        for each in (bags, *bags)
    )
    for key in ("missed", "scored", "absent_s"):
        assert together[key] == pytest.approx(sum(each[key] for each in apart), abs=0.01)
    assert together["absent_s"] > 10 and together["coverage"] > 0.95


def test_bunched_estimates_miss_nothing(data, evaluate):
    assert case(data, evaluate, "bunched_estimates").counts.missed == 0


def test_bunched_truth_gives_the_true_error(data, evaluate):
    assert case(data, evaluate, "bunched_truth").overall["adds_m"]["mean"] == pytest.approx(
        0.00152, abs=0.0001
    )


def case(data, evaluate, name):
    folder, model = data / "cases" / name, data / "models" / "ycb_power_drill.xyz"
    return evaluate(
        model=model, estimate=folder / "estimate.txt", ground_truth=folder / "truth.txt"
    )
