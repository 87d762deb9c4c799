"""The shape of the tree, which the kernel and the code that lays a model out for it share."""

WIDTH = 16  # queries in a packet
LEAF = 32  # points
FANOUT = 8
