"""Shapes for agents' params and outputs, so that every agent gives a caller the same thing the same way."""

from chambers_runtime.shared.schemas.citation import Citation
from chambers_runtime.shared.schemas.field_value import FieldValue
from chambers_runtime.shared.schemas.participant import Participant

__all__ = ["Citation", "FieldValue", "Participant"]
