uint8 camera
std_msgs/Header header
Sighting[] sightings
