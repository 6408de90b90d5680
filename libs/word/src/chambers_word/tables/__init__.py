"""New tables, merged cells, and the cells that Word does not show."""
