"""What the readers of statecharts share, and the readers of SCXML and XState."""
