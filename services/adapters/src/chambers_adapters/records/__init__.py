"""What every namespace here is built on: records on shelves, with search, paging, history and loading."""
