"""The sample matter, for the page to open."""

from chambers_cli import sample
from chambers_core.rpc.channels import connect
from chambers_vfs.client import Vfs


async def open_sample(gateway: str, token: str, firm: str, request_id: str) -> tuple[str, str]:
    """The matter's id and the agreement's path. A repeat with the same `request_id` finds the first ones."""
    async with connect(gateway) as channel:
        vfs = Vfs(channel, token)
        matter = (await vfs.create(f"matters://{firm}", sample.MATTER, request_id=request_id)).id
        agreement = await vfs.upload(
            f"documents://{matter}", sample.FILE_NAME, sample.agreement(), request_id=request_id
        )
        return matter, str(agreement.path)
