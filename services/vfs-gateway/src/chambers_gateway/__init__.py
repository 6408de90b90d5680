"""The VFS gateway: decides every access, records it, and proxies allowed calls to the adapters.

A call goes from `servicer` through `authentication` to `dispatcher`. Each part imports only those after it:
`admin`, `grants`, `access`, `proxy`, `audit`.
"""
