# Written by ros-adds calibrate. Pass it with --config or --params-file.
# Poses are x y z qx qy qz qw. A constant bias of the estimator is in them.
/**:
  ros__parameters:
    # ± 0.36 ms
    time_offset: 0.050244
    # ± 0.32 mm, ± 0.043°; roll, pitch, yaw 132.02, 29.87, 113.32°
    camera_offset: [0.300053817, -0.200182800, 0.500082875, 0.397598268, 0.795078766, 0.198746467, 0.412632058]
    # ± 0.19 mm, ± 0.075°; roll, pitch, yaw -18.27, 45.60, 115.51°
    object_offset: [0.029969107, 0.009960244, -0.050168655, -0.401672076, 0.080324590, 0.802630773, 0.433579688]
