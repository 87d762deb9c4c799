# Isaac ROS FoundationPose against vrpn_mocap. Give the mesh that the estimator uses as `model`.
/**:
  ros__parameters:
    # A Detection3DArray with no class, so the source has no name after a colon.
    estimate: /output
    ground_truth: /vrpn_mocap/object/pose
    # It publishes nothing when it fails. Such frames are counted at the rate that its stamps
    # show, or at this one.
    # expected_rate: 30.0
    # If it reports the pose of the mesh's box centre, give minus that centre here.
    # estimate_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    # `ros-adds calibrate` gives camera_offset, object_offset and time_offset.
