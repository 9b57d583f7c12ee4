"""How much a component hides upstream faults: Squeeziness and collisions."""
