# A parameters file to copy. The same file serves the node and the commands:
#   ros2 launch ros_adds monitor.launch.py params_file:=monitor.yaml
#   ros-adds eval my_bag --config monitor.yaml --out results
# Units are metres and seconds. A pose is [x, y, z, qx, qy, qz, qw]. The values shown are the
# defaults or, after "e.g.", examples. `ros-adds monitor --help` lists every setting.
/**:
  ros__parameters:
    # The object. A relative path is relative to this file.
    # model: mug.ply                    # required; or package://my_objects/meshes/mug.ply
    model_units: auto                   # m, cm, mm or in
    # symmetry: z                       # e.g. a can; z2 for a box

    # Sources: TOPIC, or TOPIC:NAME for one pose of many.
    estimate: estimate                  # e.g. "/detections:mug" or "/tf:tag36h11:0"
    ground_truth: ground_truth          # e.g. /vrpn_mocap/mug/pose

    # The set-up. `ros-adds calibrate` finds these three, and holds fixed any that is set here.
    # time_offset: 0.0                  # added to estimate stamps
    # object_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]    # the model in the mocap body
    # camera_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]    # e.g.; leave it out if TF has it

    # Timing.
    max_gap: 0.15                       # ground truth is not interpolated across a wider gap
    max_latency: 10.0                   # how far either stream may trail the other
    miss_after: 1.0                     # silence after which a stream counts as stopped
    # expected_rate: 30.0               # e.g.; 0 for an estimator that runs on request

    # The verdict. These may be changed while the node runs.
    threshold_ratio: 0.1                # correct below this share of the diameter
    # threshold_m: 0.01                 # e.g. in metres, instead
    window: 5.0
    min_recall: 0.8                     # ~/ok needs this recall,
    min_frames: 5                       # this many frames since the last stop,
    max_age: 1.0                        # and a newest frame no older than this

    # What a grasp survives. `ros-adds tolerance` learns it from grasps that you have tried.
    # tolerance: [0.01, 10.0]           # e.g. metres and degrees

    # record: results                   # e.g.; a folder for frames.csv and summary.json
