from pydantic import BaseModel, Field


class Participant(BaseModel):
    """A person or an organisation with a part in a matter."""

    name: str = Field(min_length=1, description="The full name.")
    role: str = Field(min_length=1, description="Such as client, counterparty, opposing counsel or witness.")
    email: str | None = None
