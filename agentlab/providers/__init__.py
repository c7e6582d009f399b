"""Real models: the client, what providers differ in, and the spending cap."""
