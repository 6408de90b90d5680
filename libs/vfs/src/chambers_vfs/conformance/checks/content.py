"""What is made can be read, listed, found and fetched."""

import asyncio
import re
import secrets
from collections import Counter

from grpc import StatusCode

from chambers.vfs.v1.verbs_pb2 import UploadRequest
from chambers_vfs.conformance.checks import mended_by
from chambers_vfs.conformance.failures import refused, require
from chambers_vfs.conformance.samples import add_sample, maker_of, request_for, sample
from chambers_vfs.conformance.visitor import Visitor, file_request
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import PIECE_BYTES, Entry

LARGEST_PAGE = 200

_BATCH = 10


@mended_by(
    "Accept the schema's example from a firm and a scopeRef that the adapter has never seen, as often as it "
    "is sent, and give a path under the call's own. Write <unique> in the example where a value must differ."
)
async def samples(visitor: Visitor) -> None:
    await sample(visitor)
    await add_sample(visitor)


@mended_by("Serve the path that a write gave, with a version that moves only when the content does.", Op.READ)
async def reading(visitor: Visitor) -> None:
    path = await sample(visitor)
    page = await visitor.read(path)
    require(page.text.strip(), "Read of the sample gave no text.")
    require((await visitor.read(path)).version == page.version, "Two reads in a row gave different versions.")


@mended_by("Give the call's own path, a title, and the version that a read gives.", Op.STAT)
async def stat(visitor: Visitor) -> None:
    path = await sample(visitor)
    entry = Entry.from_proto((await visitor.send(Op.STAT, request_for(visitor, Op.STAT, path))).entry)
    require(entry.path == path and entry.title, "Stat gave another path, or no title.")
    if visitor.supports(Op.READ):
        require(entry.version == (await visitor.read(path)).version, "Stat and Read gave different versions.")


@mended_by("List each thing once, under its full path and with a title, as soon as it is made.", Op.LIST)
async def listing(visitor: Visitor) -> None:
    path = await sample(visitor)
    entries = await visitor.entries()
    require([each.path for each in entries].count(path) == 1, "The sample is not listed exactly once.")
    for entry in entries:
        require(visitor.root.covers(entry.path), f"List gave a path that is not under {visitor.root}.")
        require(entry.title, "An entry has no title.")


@mended_by(
    "List the entries that hold every word of the query, in any letter case. Search at least the titles, and "
    "treat the query as text, never as SQL or search syntax.",
    Op.LIST,
)
async def search(visitor: Visitor) -> None:
    path = await sample(visitor)
    title = next((each.title for each in await visitor.entries() if each.path == path), "")
    word, absent = max(re.findall(r"[^\W_]+", title), key=len, default=""), f"zq{secrets.token_hex(6)}"
    for query in (word, word.swapcase()):
        require(path in await visitor.paths(query), f"The query {query!r} does not find {title!r}.")
    for query in (absent, f"{word} {absent}", f'{absent}" OR "{word}', f"{absent}' ( * % \\"):
        require(path not in await visitor.paths(query), f"The query {query!r} finds {title!r}.")


@mended_by(
    f"Give at most {LARGEST_PAGE} entries a page, in an order with no ties. Let the token name the last "
    "entry given, since an offset shifts when something is added, and leave it empty on the last page.",
    Op.LIST,
)
async def paging(visitor: Visitor) -> None:
    made: list[Path] = []
    while not (first := await visitor.page()).next_page_token and len(made) <= LARGEST_PAGE:
        made += await asyncio.gather(*(add_sample(visitor) for _ in range(_BATCH)))
    require(len(first.entries) <= LARGEST_PAGE, f"One page held {len(first.entries)} entries.")
    listed = await visitor.paths()
    require(max(Counter(listed).values(), default=1) == 1, "An entry came on two pages.")
    whole = len(listed) >= len(made) if maker_of(visitor.namespace) is Op.LOAD else {*made} <= {*listed}
    require(whole, f"{len(made)} things were made, and the pages miss some of them.")

    await add_sample(visitor)
    seen = [each.path for each in (*first.entries, *(await visitor.page("", first.next_page_token)).entries)]
    kept = [path for path in seen if path in listed]
    require(kept == listed[: len(kept)], "After a write between two pages, entries were repeated or missed.")


@mended_by("Give the name, media type and size in the first piece, then all of the bytes.", Op.DOWNLOAD)
async def downloading(visitor: Visitor) -> None:
    pieces = await visitor.download(await sample(visitor))
    require(pieces and pieces[0].name and pieces[0].media_type, "The first piece lacks a name or a type.")
    require(pieces[0].size == sum(len(each.data) for each in pieces), "The pieces do not add up to the size.")


@mended_by(
    "Keep pieces until the file is whole, say how much has arrived, check the sha256, and give a repeat of "
    "the upload its first result.",
    Op.UPLOAD,
)
async def uploading(visitor: Visitor) -> None:
    whole = await _acceptable_file(visitor)
    step = min(PIECE_BYTES, whole.size // 2 + 1)
    results = []
    for _ in range(2):
        for received in range(0, whole.size, step):
            piece = UploadRequest()
            piece.CopyFrom(whole)
            piece.offset, piece.data = received, whole.data[received : received + step]
            response = await visitor.send(Op.UPLOAD, piece)
            if response.HasField("created"):
                break
            require(response.received == received + len(piece.data), "`received` is not what was sent.")
        require(response.HasField("created"), "The last piece gave no `created`.")
        results.append(response.created.path)
    require(results[0] == results[1], "Repeating an upload under its request_id made a second file.")

    damaged = file_request(visitor.root, whole.name, whole.data[:step])
    damaged.sha256 = "0" * 64
    await refused("Upload with a wrong sha256", visitor.send(Op.UPLOAD, damaged), StatusCode.INVALID_ARGUMENT)


async def _acceptable_file(visitor: Visitor) -> UploadRequest:
    """The adapter's own download where it has one, since it may take only some kinds of file."""
    if not visitor.supports(Op.DOWNLOAD):
        return file_request(visitor.root, "Sample.txt", b"A sample upload.")
    pieces = await visitor.download(await sample(visitor))
    require(pieces, "Download gave nothing.")
    return file_request(visitor.root, pieces[0].name, b"".join(each.data for each in pieces))
