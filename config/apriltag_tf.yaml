# apriltag_ros against a mocap that publishes TF. Give the mesh of the tagged object as `model`.
/**:
  ros__parameters:
    # Each source is a child frame. TF must also lead from the camera to the mocap's frame;
    # otherwise set camera_offset.
    estimate: "/tf:tag36h11:0"
    ground_truth: "/tf:object"
    # The pose of the model in the tag's frame.
    estimate_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    # A tag that is not seen sends nothing. Such frames are counted at the rate that the stamps
    # show, or at this one.
    # expected_rate: 30.0
