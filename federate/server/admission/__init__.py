"""What a request must pass before it reaches a route: who is asking, from where, and how much."""
