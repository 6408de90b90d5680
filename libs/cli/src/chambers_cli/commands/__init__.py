"""One module for each command or group of commands, with the same name. `restore` is in `backup`.

Every module here is imported at start-up. So a command imports gRPC, the database, the document engine and
the model's SDK inside its function, and `--help` and the commands that need no server start quickly.
"""
