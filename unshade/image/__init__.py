"""Operations on images held as arrays: colour, size and derivatives."""
