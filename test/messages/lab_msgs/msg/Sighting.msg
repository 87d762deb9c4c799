float32[] features
string<=20 part_name
geometry_msgs/Quaternion attitude
geometry_msgs/Vector3 velocity
geometry_msgs/Point position
float32 confidence
