"""Records as JSON data with named fields, for the store and for saved runs alike."""
