"""What the namespaces that hold files share: opening them, shelving them, and reading them as pages."""
