"""One self-contained page that shows a stemma and its evidence."""
