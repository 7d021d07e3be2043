"""The Dash app: one module a page."""
