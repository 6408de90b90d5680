"""A stand-in for version 4 of CourtListener's search API on loopback, with the fields that its docs show."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from tests.support.stand_in import Handler, StandIn

TOKEN = "stand-in-token"
OPINION = "A landlord must mitigate its loss &amp; may not let rent accrue on empty premises."


class CourtListenerApi(StandIn):
    def __init__(self) -> None:
        super().__init__(_Handler)
        self.queries: list[str] = []
        self.status = 200


class _Handler(Handler):
    server: CourtListenerApi

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        asked = dict(parse_qsl(url.query))
        self.server.queries.append(query := asked.get("q", ""))
        status, answer = self.server.status, {"detail": "Request was throttled."}
        if url.path != "/api/rest/v4/search/":
            status, answer = 404, {"detail": "Not found."}
        elif self.headers["authorization"] != f"Token {TOKEN}":
            status, answer = 401, {"detail": "Invalid token."}
        elif query.count('"') % 2 or asked.get("type", "o") != "o":
            status, answer = 400, {"detail": "The query is malformed."}
        elif status == 200:
            marked = re.sub("|".join(re.findall(r"\w+", query)), r"<mark>\g<0></mark>", OPINION)
            # Without highlighting, a snippet is only the start of the opinion.
            cases = [_case(marked if asked.get("highlight") == "on" else "Appeal from")] * (marked != OPINION)
            answer = {"count": len(cases), "next": None, "previous": None, "results": cases}
        self.send_json(status, json.dumps(answer), {"location": "/elsewhere"})


def _case(snippet: str) -> dict:
    return {
        "absolute_url": "/opinion/11/wren-v-quay/",
        "caseName": "Wren v. Quay",
        "citation": ["1 Ex. 2"],
        "cluster_id": 11,
        "court": "Example Court of Appeals",
        "dateArgued": None,
        "dateFiled": "2003-01-10",
        "meta": {"score": {"bm25": 2.1}},
        "opinions": [{"id": 22, "author_id": None, "snippet": f"\n{snippet}\n", "type": "dissent"}],
        "status": "Published",
    }
