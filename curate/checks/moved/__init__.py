"""What moved within aligned frames, or came into one of them."""
