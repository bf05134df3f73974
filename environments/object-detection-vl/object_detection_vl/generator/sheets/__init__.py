"""The plain and technical looks. Every size, count, colour and stroke is drawn from a wide range."""
