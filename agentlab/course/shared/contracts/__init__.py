"""The contract review of labs 04 to 07 and 33."""
