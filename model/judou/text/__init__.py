"""Text to tokens, punctuated text to labels, and labels back into the same text."""
