"""The pytest fixture. pytest loads this in every run, so it imports the kit only when used."""
