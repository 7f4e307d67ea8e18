"""What the `unshade` command does with files. The library itself works on arrays."""
