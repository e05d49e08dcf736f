"""The formats of cells and other tables of measurements."""
