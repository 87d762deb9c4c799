string rigid_body_name
Marker[] markers
geometry_msgs/Pose pose
