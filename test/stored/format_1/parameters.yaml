# A parameters file as a lab would write it for format 1. Never edit it: later releases must read it.
/**:
  ros__parameters:
    use_sim_time: false
    max_latency: 4.0

detector:
  ros__parameters:
    model: net.onnx

adds_monitor:
  ros__parameters:
    record: runs/today
    objects: [mug, 003_box, can]

    model_units: mm
    model_samples: 2000
    search: open3d
    estimate_frame: camera_optical
    ground_truth_frame: mocap
    camera_pose: "/rigid_bodies:camera"
    camera_offset: [0.01, -0.02, 0.03, 0.5, -0.5, 0.5, 0.5]
    time_offset: -0.025
    max_gap: 0.05
    miss_after: 0.75
    expected_rate: 15.0
    drop_repeats: false
    threshold_m: 0.02
    window: 3.0
    min_recall: 0.9
    min_frames: 8
    max_age: 0.4

    mug:
      model: meshes/mug.ply
      estimate: "/detections:mug"
      ground_truth: "/rigid_bodies:mug"
      object_offset: [0.0, 0.0, -0.04, 0.0, 0.6, 0.0, 0.8]
      threshold_ratio: 0.05

    003_box:
      model: package://lab_models/meshes/box.obj
      model_units: m
      model_samples: auto
      estimate: "/tf:tag36h11:3"
      estimate_offset: [0.1, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]
      ground_truth: /vrpn/box/pose
      symmetry: [x2, y2]
      window_frames: 40

    can.model: /opt/models/obj_000005.ply
    can.estimate: /can/pose
    can.ground_truth: "/rigid_bodies:can"
    can.symmetry: "meshes/models_info.json:5"
    can.metrics: [mssd, add, mspd, projection, vsd]
    can.camera_info: /camera/camera_info
    can.depth: /camera/depth
    can.expected_rate: 0.0
