"""Citations: found in the model's text as it streams, and checked against what the thread has read."""
