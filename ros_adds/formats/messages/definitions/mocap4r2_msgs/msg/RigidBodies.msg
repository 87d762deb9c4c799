std_msgs/Header header
uint32 frame_number
RigidBody[] rigidbodies
