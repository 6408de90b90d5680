"""Request ids, logs, traces and metrics. None of them holds client text."""
