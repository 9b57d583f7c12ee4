"""The JavaScript in diagrams' and charts' guards and actions."""
