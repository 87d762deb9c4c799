# An estimator that runs once for each request, and takes up to about 2 s. Give the mesh as `model`.
# Grasp on ~/verified_pose: an estimate appears there if it is graspable and the object is still there.
/**:
  ros__parameters:
    estimate: /estimate
    ground_truth: /vrpn_mocap/object/pose
    # No frame is due between two requests.
    expected_rate: 0.0
    # Age counts from the image's stamp, so this must be longer than the inference.
    max_age: 3.0
    # Only the newest estimate decides, so a correct retry opens the gate after a wrong one.
    min_frames: 1
    window_frames: 1
    # ~/ok then stays true for this long, unless the object moves or the mocap loses it.
    miss_after: 5.0
