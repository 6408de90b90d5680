"""The two APIs, `DocEditService` and the `documents` adapter, and the operations that they share."""
