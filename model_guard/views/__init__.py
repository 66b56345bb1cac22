"""Render the policy and the reports for a terminal, a file or a page."""
