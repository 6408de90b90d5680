"""Gets text and pictures out of the files that people upload. It runs in worker processes."""
