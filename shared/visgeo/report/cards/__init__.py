"""Parts of a gallery card that every environment shares."""
