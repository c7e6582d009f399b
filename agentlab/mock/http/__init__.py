"""OpenAI's and Anthropic's APIs in front of any model. `agentlab.mock.serving` is the way in."""
