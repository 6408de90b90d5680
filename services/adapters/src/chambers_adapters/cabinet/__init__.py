"""What the namespaces that hold files share: their bytes and their text, in the database."""
