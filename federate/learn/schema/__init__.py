"""What each column holds, and which columns of different tables hold the same thing."""
