"""How the policy and the reports look: in a terminal, a file or a page."""
