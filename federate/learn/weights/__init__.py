"""What each level of agreement counts for, and how that is learned."""
