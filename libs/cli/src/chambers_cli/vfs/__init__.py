"""`chambers vfs`: the virtual file system, as one person sees it."""

import typer

from chambers_cli.vfs import access, transfers, verbs

app = typer.Typer(help="Read and change a firm's data through the gateway.", no_args_is_help=True)
app.command()(verbs.read)
app.command("list")(verbs.list_)
app.command()(verbs.stat)
app.command()(verbs.create)
app.command()(verbs.edit)
app.command()(transfers.upload)
app.command()(transfers.download)
app.command()(transfers.load)
app.command()(access.assign)
app.command()(access.catalogue)
app.command()(access.explain)
