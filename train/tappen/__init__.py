"""`train tappen`: learn the classifiers and compatibilities of `unshade.tappen`."""
