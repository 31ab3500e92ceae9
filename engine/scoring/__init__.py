"""The one path from a file to a result: read, prepare, check, score, explain."""
