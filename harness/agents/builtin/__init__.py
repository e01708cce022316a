"""The built-in agent: a loop of model calls and tool calls, with helpers and compaction."""
