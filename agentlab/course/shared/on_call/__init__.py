"""The on-call assistant of labs 15 and 16."""
