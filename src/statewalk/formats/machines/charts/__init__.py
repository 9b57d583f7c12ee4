"""What the readers of statecharts and of drawn state diagrams share."""
