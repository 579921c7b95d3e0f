"""Poses, shapes, scenes and robots."""
