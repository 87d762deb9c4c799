# Ground truth from Gazebo or Isaac Sim. Give the object's mesh as `model`.
/**:
  ros__parameters:
    use_sim_time: true
    estimate: /estimate
    # A TFMessage or PoseArray. Where its names are empty, the name is an index, as here.
    ground_truth: "/world/default/dynamic_pose/info:0"
    # Bridges often leave frame_id empty.
    ground_truth_frame: world
    # A simulated object that rests repeats its pose to the bit, and is not a frozen tracker.
    drop_repeats: false
