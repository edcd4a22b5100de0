"""Integration, sampling points and maps. Nothing here knows a model."""
