"""A change to who works on a matter."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from chambers.vfs.v1 import staffing_pb2
from chambers_core.auth.people import Name
from chambers_core.errors import Invalid
from chambers_core.validation import validate_model
from chambers_vfs.paths import check_segment
from chambers_vfs.proto_enums import ProtoEnum


class Change(ProtoEnum, proto=staffing_pb2.Change):
    ADD = "add"
    REMOVE = "remove"
    WALL = "wall"
    LIFT_WALL = "lift-wall"


class Assignment(BaseModel):
    model_config = ConfigDict(frozen=True)

    matter: Name
    person: Name
    change: Change

    @classmethod
    def from_proto(cls, message: staffing_pb2.AssignRequest) -> Self:
        change = Change.from_proto(message.change)
        given = {"matter": message.matter, "person": message.person, "change": change}
        assignment = validate_model(cls, given, "assignment")
        check_segment(assignment.matter)
        # A wall against "bob " would be reported as standing, and keep nobody out.
        if assignment.person != assignment.person.strip() or not assignment.person.isprintable():
            raise Invalid("The person's id has a stray space or a hidden character; type it as it is.")
        return assignment
