"""What a server does beside answering: refreshes, dedupe jobs and indexes."""
