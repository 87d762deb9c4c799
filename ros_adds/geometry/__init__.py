"""Poses, meshes and symmetries."""
