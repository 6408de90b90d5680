"""The models that can answer a run: Claude, and a scripted one."""
