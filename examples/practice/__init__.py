"""An adapter that replaces `matters`. Run `python -m practice.adapter`."""
