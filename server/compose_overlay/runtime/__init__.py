"""The Python API of NeMo Gym's overlay and field modules, over the same core as the editor."""
