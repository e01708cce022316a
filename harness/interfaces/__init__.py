"""What agents, tools, tracks and providers implement, and what they are given. None of it is public yet."""
