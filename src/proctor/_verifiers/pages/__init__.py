"""Web pages and drawings, scored in a real browser."""
