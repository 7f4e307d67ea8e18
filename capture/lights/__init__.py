"""Which lamps make each lighting, and switching them."""
