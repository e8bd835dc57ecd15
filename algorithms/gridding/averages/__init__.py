"""The two published averages, and the distances round faults that they rest on."""
