"""ROS messages, to the records of `streams.messages`."""
