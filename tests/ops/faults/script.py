"""The scripted model of a fault run. It makes a note and a suggestion, and reports which succeeded."""

import json

from chambers_runtime import Call, Step

AGENT_ANCHOR = "Agents add here."


def script(message):
    matter, path, note, words = message.split()
    [noted] = yield Step(
        "", Call("create", path=f"notes://{matter}", body={"title": note, "text": "Agreed."})
    )
    insert = {
        "type": "insert",
        "position": "after",
        "find": AGENT_ANCHOR,
        "text": f" {words}",
        "explanation": "Agreed.",
    }
    [edited] = yield Step("", Call("edit", path=path, body={"commands": [insert]}))
    applied = not edited.failed and json.loads(edited.text)["results"][0]["status"] == "applied"
    refused = [
        marker
        for marker, result, made in ((note, noted, not noted.failed), (words, edited, applied))
        if not made and "may have taken effect" not in result.text
    ]
    yield Step(" ".join([*[note] * (not noted.failed), *[words] * applied, "but not", *refused]))
