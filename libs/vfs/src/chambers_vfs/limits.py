"""Limits on an uploaded file. Worker processes import these, so this module imports nothing."""

MAX_FILE_BYTES = 100 * 2**20
MAX_FILE_NAME_LENGTH = 255
