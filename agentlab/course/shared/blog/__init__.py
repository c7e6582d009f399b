"""The newsroom of labs 09 and 10: agents that research, write and edit a blog post."""
