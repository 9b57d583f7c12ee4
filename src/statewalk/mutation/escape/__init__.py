"""The search for a faulty machine that escapes a suite. It shares no code with any generator."""
