"""The concrete namespaces, other than `matters`. Each extends an adapter from `records` or `files`."""
