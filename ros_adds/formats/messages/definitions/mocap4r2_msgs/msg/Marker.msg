int8 id_type
int32 marker_index
string marker_name
geometry_msgs/Point translation
