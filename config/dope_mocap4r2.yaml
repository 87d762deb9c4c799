# Isaac ROS DOPE against mocap4r2. Give the object's mesh as `model`.
/**:
  ros__parameters:
    # A Detection3DArray, or a PoseArray in release 2.1. An empty one is a missed frame.
    # Add :CLASS if the topic carries several classes.
    estimate: /detections
    # The name is the rigid body's, as `ros-adds info` or the node's log lists it.
    ground_truth: "/rigid_bodies:object"
    # DOPE reports the centre of the object's cuboid, in the cuboid's axes. Unless the mesh is
    # placed so, give the mesh's pose in the cuboid here.
    # estimate_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    # Isaac's score is always 0, so of several instances the first counts.
    # For a camera that the mocap tracks too:
    # camera_pose: "/rigid_bodies:camera"
    # `ros-adds calibrate` gives camera_offset, object_offset and time_offset.
