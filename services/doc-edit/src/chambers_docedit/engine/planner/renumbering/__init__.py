"""The labels that a batch changes, and the cross-references that it leaves wrong."""
