"""Enums that have a twin in the protos, as `Op.READ` has in `OP_READ`."""

from enum import StrEnum
from typing import Any, Self

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from chambers_core.errors import Invalid


class ProtoEnum(StrEnum):
    _proto: EnumTypeWrapper

    def __init_subclass__(cls, proto: Any) -> None:
        cls._proto = proto

    def to_proto(self) -> Any:
        return self._proto.Value(f"{type(self).__name__.upper()}_{self.name}")

    @classmethod
    def from_proto(cls, number: int) -> Self:
        try:
            return cls[cls._proto.Name(number).removeprefix(f"{cls.__name__.upper()}_")]
        except (KeyError, ValueError):
            noun = cls.__name__.lower()
            raise Invalid(f"The {noun} is missing or unknown; use one of {', '.join(cls)}.") from None
