"""An agent's turn at the terminal: `chambers run`, and on one Word file `demo` and `redline`."""
