"""What a lab would write without ros_adds."""
