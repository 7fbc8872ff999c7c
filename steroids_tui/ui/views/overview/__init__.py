"""The overview: charts, and the health score."""
