"""Everything that writes rows: new frames, check results, decisions, and what follows from them."""
