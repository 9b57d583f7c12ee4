"""What each kind of model means, and the two ways to use that: a monitor and a state graph."""
