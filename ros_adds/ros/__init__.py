"""The node and the demo: the only code that imports rclpy."""
