# Isaac ROS FoundationPose against vrpn_mocap. Give the mesh that the estimator uses as `model`.
/**:
  ros__parameters:
    # A Detection3DArray with no class, so the source has no name after a colon.
    # The launch files of its tracking mode publish on /tracking/output instead.
    estimate: /output
    ground_truth: /vrpn_mocap/object/pose
    # It publishes nothing when it fails. Such frames are counted at the rate that its stamps
    # show, or at this one.
    # expected_rate: 30.0
    # Releases 3.0 to 4.4 report a pose that lies twice the centre c of the mesh's bounding box
    # from the mesh's origin. Give -2c as the first three numbers, or centre the mesh.
    # estimate_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    # `ros-adds calibrate` gives camera_offset, object_offset and time_offset.
