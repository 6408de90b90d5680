"""String constraints. The JSON schema shows the regex, and a validation error gives readable advice."""

from dataclasses import dataclass

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema


@dataclass(frozen=True)
class TextPattern:
    """Put it after a string's other constraints, as in `Annotated[str, Field(max_length=64), SLUG]`."""

    pattern: str
    advice: str

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        pattern = core_schema.custom_error_schema(
            core_schema.str_schema(pattern=self.pattern), "pattern", custom_error_message=self.advice
        )
        return core_schema.chain_schema([handler(source), pattern])

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return {**handler(schema), "pattern": self.pattern}


NO_NUL = TextPattern(r"^[^\x00]*$", "leave out the NUL character")
ONE_LINE = TextPattern(r"^[^\x00-\x1f]*$", "give one line, with no tab or other control character")
SLUG = TextPattern(
    r"^[a-z0-9]+(-[a-z0-9]+)*$", "use lower-case letters, digits and hyphens, as in uk or england-wales"
)
