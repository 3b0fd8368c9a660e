"""The methods of `Federation`, by subject. Each imports its own stages, so a call pays only for those."""
