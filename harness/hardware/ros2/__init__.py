"""ROS 2 topics, over DDS and with no ROS installed."""
